import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from driftmix.pipeline.datasets import fetch, raw_folder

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
    assert len(requests) == 2


@pytest.mark.parametrize("local", [False, True])
def test_a_wrong_checksum_is_an_error(served, monkeypatch, local):
    folder, manifest, _ = served
    (folder / "a.csv").write_bytes(b"other")
    if local:
        monkeypatch.setenv("DRIFTMIX_DATA", str(folder))
    with pytest.raises(ValueError, match=r"SHA-?256"):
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
