import pytest

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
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
