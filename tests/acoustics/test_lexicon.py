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
        "# mine\nyes j e s\nyes(2) j e s\nno n oː\n!SIL SIL\n<UNK> spn",
        "no;n oː;checked\nyes;j e s;",
        "no;n;oː;\nyes;j;e;s",
        'My words\n\nWord,Phones\n"no","n oː"\n,\nyes,j e s',
        "no 1.0 n oː\nyes 0.5 j e s",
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


def test_a_title_is_skipped_and_odd_words_stay_text(tmp_path):
    (tmp_path / "lexicon").write_text("Our home commands\nNA n a\nnull n u l\n1 u n\n<script> s a\nvolume_up u l a")
    assert lexicon_for(["volume up"], tmp_path / "lexicon").words == ["1", "<script>", "na", "null", "volume up"]


def test_a_few_words_can_be_added_to_cmudict(tmp_path):
    (tmp_path / "extra").write_text("telly T EH1 L IY0\nqwzx k w ih z")
    lexicon = lexicon_for(["qwzx on"], extra=tmp_path / "extra")
    assert lexicon.entries["telly"] == (("T", "EH", "L", "IY"),)
    assert ("K", "W", "IH", "Z", "sil", "AA", "N") in lexicon.entries["qwzx on"]
    (tmp_path / "extra").write_text("telly t e l i")
    with pytest.raises(InputError, match="phones that CMUdict lacks: e, i"):
        lexicon_for([], extra=tmp_path / "extra")


def test_letters_serve_a_language_with_no_lexicon():
    assert lexicon_for(["päälle", "ääni ylös", "?"], "letters").entries == {
        "päälle": (tuple("päälle"),),
        "ääni ylös": ((*"ääni", "sil", *"ylös"),),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("".join(f"w{n} a\n" for n in range(5001)), "5001 words"),
        ("".join(f"w{n} p{n}\n" for n in range(1001)), "1001 different phones"),
        ("long" + " a" * 200_001, "200001 phones in all"),
    ],
    ids=["words", "phones", "length"],
)
def test_a_lexicon_past_a_limit_is_refused(tmp_path, text, message):
    (tmp_path / "lexicon.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        lexicon_for([], tmp_path / "lexicon.txt")
