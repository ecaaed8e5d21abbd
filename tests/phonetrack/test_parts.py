import pytest

from phonetrack.errors import InputError
from phonetrack.parts import Parts


def test_only_missing_and_damaged_parts_are_made_again(tmp_path):
    calls = []

    def write(number, folder):
        calls.append(number)
        (folder / "square").write_text(str(number**2))

    paths = Parts(tmp_path).compute(write, range(3), "")
    (paths[1] / "square").write_text("2")
    calls.clear()
    assert [(each / "square").read_text() for each in Parts(tmp_path).compute(write, range(4), "")] == [
        "0",
        "1",
        "4",
        "9",
    ]
    assert sorted(calls) == [1, 3]


def test_a_part_replaces_an_earlier_one_only_when_it_is_whole(tmp_path):
    parts = Parts(tmp_path)
    for text in ("first", "second", "second"):
        parts.keep("state", lambda folder, text=text: (folder / "file").write_text(text))
    with pytest.raises(TypeError):
        parts.keep("state", lambda folder: (folder / "file").write_text(None))
    assert [(each / "file").read_text() for each in tmp_path.iterdir()] == ["second"]


def test_a_worker_that_cannot_see_the_run_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="same path"):
        Parts(tmp_path / "elsewhere").keep("0", print)
    assert not list(tmp_path.iterdir())
