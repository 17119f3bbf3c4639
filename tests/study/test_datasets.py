import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from driftmix_study.pipeline.datasets import fetch, raw_folder

CONTENT = b"1,2,a\n"


@pytest.fixture
def served(project, monkeypatch):
    """A folder on a loopback server, a manifest that points at it, and the requests made."""
    folder, requests = project / "served", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    Thread(target=server.serve_forever, args=[0.01]).start()
    manifest, digest = project / "manifest.csv", hashlib.sha256(CONTENT).hexdigest()
    url = f"http://127.0.0.1:{server.server_port}/a.csv"
    manifest.write_text(f"group,file,sha256,url\nstreams,a.csv,{digest},{url}\n")
    monkeypatch.delenv("DRIFTMIX_DATA", raising=False)
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield folder, manifest, requests
    server.shutdown()
    server.server_close()


def test_a_missing_file_is_reported_then_picked_up_and_downloaded_once(served, capsys):
    folder, manifest, requests = served
    assert not fetch(manifest)["available"].any()
    assert "MISSING a.csv" in capsys.readouterr().out
    (folder / "a.csv").write_bytes(CONTENT)
    assert fetch(manifest)["available"].all()
    assert fetch(manifest)["available"].all()
    assert (raw_folder("streams") / "a.csv").read_bytes() == CONTENT
    assert len(requests) == 3 + 1


def test_a_login_page_is_tried_again_and_then_counts_as_missing(served, capsys):
    folder, manifest, requests = served
    (folder / "a.csv").write_bytes(b"<html>Sign in</html>")
    assert not fetch(manifest)["available"].any()
    assert len(requests) == 3 and "login page" in capsys.readouterr().out
    assert not (raw_folder("streams") / "a.csv").exists()


def test_a_wrong_checksum_in_the_users_folder_is_an_error(served, monkeypatch):
    folder, manifest, _ = served
    (folder / "a.csv").write_bytes(b"other")
    monkeypatch.setenv("DRIFTMIX_DATA", str(folder))
    with pytest.raises(ValueError, match="SHA-256"):
        fetch(manifest)
    assert not (raw_folder("streams") / "a.csv").exists()


def test_a_named_folder_is_the_only_source(served, project, monkeypatch):
    folder, manifest, requests = served
    (folder / "a.csv").write_bytes(CONTENT)
    fetch(manifest)
    monkeypatch.setenv("DRIFTMIX_DATA", str(project / "elsewhere"))
    assert not fetch(manifest)["available"].any()
    assert not (raw_folder("streams") / "a.csv").exists()
    assert len(requests) == 1
