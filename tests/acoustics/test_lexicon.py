import pytest

from acoustics.lexicon import lexicon_for
from phonetrack.errors import InputError


def test_cmudict_gives_variants_without_stress_and_only_the_words_asked():
    lexicon = lexicon_for(["zero", "backspace", "qwzx"])
    assert lexicon.entries == {
        "backspace": (("B", "AE", "K", "S", "P", "EY", "S"),),
        "zero": (("Z", "IH", "R", "OW"), ("Z", "IY", "R", "OW")),
    }


def test_a_command_of_several_words_may_pause_between_them():
    assert lexicon_for(["go up"]).entries == {"go up": (("G", "OW", "sil", "AH", "P"),)}


def test_homophones_are_found_through_any_variant():
    words = ["to", "two", "or", "up", "are", "write", "right"]
    assert lexicon_for(words).without_homophones(words) == ["to", "or", "up", "write"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffno n oː\r\nyes j e s\r\n",
        "YES\tj e s\n\n  No   n oː ",
        "# mine\nyes j e s\nyes(2) j e s\nno n oː\n!SIL SIL",
    ],
)
def test_untidy_files_read_as_the_clean_one(tmp_path, text):
    (tmp_path / "lexicon").write_bytes(text.encode())
    assert lexicon_for([], tmp_path / "lexicon").entries == {"no": (("n", "oː"),), "yes": (("j", "e", "s"),)}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"yes j e s\nno\n", "line 2: 'no' has no phones"), (b"caf\xe9 k a f e", "not UTF-8"), (b"", "word phone")],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "lexicon").write_bytes(content)
    with pytest.raises(InputError, match=message):
        lexicon_for([], tmp_path / "lexicon")
