import tempfile

import pytest

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder, require_writable, save_or_rescue, write_whole
from phonetrack.storage import Format


def test_other_formats_and_versions_are_refused_by_name(tmp_path):
    Format("model", 2).write_json(tmp_path / "a.json", {})
    Format("cache", 2).write_hdf5(tmp_path / "a.h5", {})
    with pytest.raises(InputError, match="model format version 2"):
        Format("model", 1).read_json(tmp_path / "a.json")
    with pytest.raises(InputError, match="cache format version 2"), Format("cache", 1).open_hdf5(tmp_path / "a.h5"):
        pass
    with pytest.raises(InputError, match="not a phonetrack run"):
        Format("run", 2).read_json(tmp_path / "a.json")


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out") as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "mine").write_text("keep")
    with pytest.raises(InputError, match="not an empty folder"), new_folder(tmp_path):
        pass
    assert (tmp_path / "mine").read_text() == "keep"


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path):
    (out := tmp_path / "volume").mkdir(0o700)
    (out / "lost+found").mkdir()
    before = out.stat()
    with new_folder(out) as draft:
        assert draft.is_relative_to(out)  # so that its parent may be read-only, or on another disk
        (draft / "model.json").touch()
    assert sorted(path.name for path in out.iterdir()) == ["lost+found", "model.json"]
    assert (out.stat().st_ino, out.stat().st_mode) == (before.st_ino, before.st_mode)


def test_a_file_that_is_written_again_keeps_its_mode(tmp_path):
    (path := tmp_path / "private.json").touch(0o600)
    for content in (b"first", b"second"):
        write_whole(path, content)
        assert (path.read_bytes(), path.stat().st_mode & 0o777) == (content, 0o600)


@pytest.mark.parametrize("name", ["file/below", "x" * 300])
def test_a_folder_that_cannot_be_made_is_refused_and_the_trial_leaves_nothing(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write in"):
        require_writable(tmp_path / name)
    require_writable(tmp_path / "new/deep")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_finished_work_is_saved_elsewhere_if_its_folder_was_taken_meanwhile(tmp_path, monkeypatch):
    def save(folder):
        with new_folder(folder) as draft:
            (draft / "model.json").touch()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    save(tmp_path / "out")
    with pytest.raises(InputError, match=r"saved in .*phonetrack-rescued"):
        save_or_rescue(save, tmp_path / "out")
    assert len(list(tmp_path.glob("phonetrack-rescued-*/model.json"))) == 1
