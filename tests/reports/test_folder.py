import pytest

from driftmix.app.reports.folder import ReportFolder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_report_replaces_the_earlier_one_and_nothing_else(tmp_path):
    (tmp_path / "mine").write_bytes(b"0")
    ReportFolder(tmp_path, None).write({"a": b"1", "b": b"1", "edited": b"1"}, drop_earlier=True)
    (tmp_path / "edited").write_bytes(b"0")
    ReportFolder(tmp_path, None).write({"a": b"2"}, drop_earlier=True)
    assert contents(tmp_path) == {"mine": b"0", "edited": b"0", "a": b"2"}


@pytest.mark.parametrize("name", ["mine", "edited", "input"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    ReportFolder(tmp_path, None).write({"a": b"1", "edited": b"1", "input": b"1"}, True)
    for own in ["mine", "edited"]:
        (tmp_path / own).write_bytes(b"0")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=name):
        ReportFolder(tmp_path, tmp_path / "input").write({"a": b"2", name: b"2"}, True)
    assert contents(tmp_path) == before


def test_an_edited_result_or_a_file_for_a_folder_is_refused_before_the_work(tmp_path):
    (folder := ReportFolder(tmp_path, None)).write({"drifts.csv": b"1"}, True)
    folder.check(overwrite=True)
    (tmp_path / "drifts.csv").write_bytes(b"0")
    with pytest.raises(FileExistsError, match="drifts"):
        folder.check(overwrite=True)
    with pytest.raises(OSError, match="no folder"):
        ReportFolder(tmp_path / "drifts.csv/out", None).check(overwrite=True)
