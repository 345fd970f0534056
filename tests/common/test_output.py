import pytest

from cohortwise import CohortwiseError
from cohortwise.common.output import staged_file, staged_folder

CLAIMS = ["table_*.csv", "share"]


def write(out, files, fail=None):
    with staged_folder(out, CLAIMS) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        if fail:
            raise fail


def contents(out):
    files = (file for file in out.rglob("*") if file.is_file() and ".cohortwise" not in file.parts)
    return {file.relative_to(out).as_posix(): file.read_text() for file in files}


def test_a_rerun_replaces_all_our_files_and_nobody_elses(tmp_path):
    write(tmp_path, {"table_6.csv": "old", "share/old.txt": "old"})
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, {"table_24.csv": "new"})
    assert contents(tmp_path) == {"notes.txt": "mine", "table_24.csv": "new"}


@pytest.mark.parametrize(
    ("name", "cause"), [("table_1.csv", "was changed"), ("table_2.csv", "exists")]
)
def test_a_file_that_the_user_wrote_or_edited_is_never_replaced(tmp_path, name, cause):
    write(tmp_path, {"table_1.csv": "ours"})
    (tmp_path / name).write_text("mine")
    with pytest.raises(CohortwiseError, match=cause):
        write(tmp_path, {"table_1.csv": "new"})
    assert contents(tmp_path)[name] == "mine"


def test_a_failure_leaves_what_was_there(tmp_path):
    write(tmp_path / "used", {"table_1.csv": "old"})
    for out in (tmp_path / "used", tmp_path / "new" / "deep"):
        with pytest.raises(CohortwiseError, match="No space"):
            write(out, {"table_1.csv": "half"}, fail=OSError(28, "No space left on device"))
    assert contents(tmp_path) == {"used/table_1.csv": "old"}
    assert not (tmp_path / "new").exists()


def test_two_commands_do_not_share_a_folder(tmp_path):
    with staged_folder(tmp_path, CLAIMS) as staging:
        (staging / "table_1.csv").write_text("first")
        with pytest.raises(CohortwiseError, match="Another cohortwise command"):
            write(tmp_path, {"table_1.csv": "second"})
    assert contents(tmp_path) == {"table_1.csv": "first"}


def test_a_single_file_may_have_any_name(tmp_path):
    (tmp_path / "risks 1.csv").write_text("mine")
    for text in ("first", "second"):
        with staged_file(tmp_path / "risks [1].csv") as file:
            file.write_text(text)
    assert contents(tmp_path) == {"risks 1.csv": "mine", "risks [1].csv": "second"}
