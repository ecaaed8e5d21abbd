import numpy as np
import pytest
import soundfile
import xlwt
from lhotse import CutSet, validate

from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.listing import FaultKind
from acoustics.corpora.manifest import write_cuts
from phonetrack.errors import InputError
from tests.toy import RATE, say, write_table

CLEAN = "path,speaker,word,take\nsub/a.wav,NA,no,1\nsub/b.wav,NA,null,2\n"
SPEECH = say("a o", np.random.default_rng(0))[0]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for seed, name in enumerate("abcdef"):
        soundfile.write(tmp_path / f"sub/{name}.wav", say("a o", np.random.default_rng(seed))[0], RATE)
    return tmp_path


def labels(corpus):
    return [(s.id, s.speaker, s.text, s.take, s.split) for cut in corpus.cuts for s in cut.supervisions]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        "My recordings, May\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        'Word,Notes,PATH,Take,Speaker\nNULL,"loud; a, b",sub/b.wav,2.0,NA\nNO,,./sub/a.wav,01,NA\nno,,sub/._a.wav,1,NA',
    ],
)
def test_tables_as_people_save_them(folder, text):
    (folder / "t.csv").write_bytes(text.encode())
    assert labels(read_corpus(folder / "t.csv")) == [
        ("sub/a", "NA", "no", 1, "train"),
        ("sub/b", "NA", "null", 2, "train"),
    ]


def test_without_a_split_whole_takes_are_held_out(folder):
    rows = [
        (f"sub/{name}.wav", "s", "no", take)
        for name, take in zip("abcdef", ["B1", "B1", "B2", "B2", "B3", "B3"], strict=True)
    ]
    corpus = read_corpus(write_table(folder / "t.csv", rows), split=True)
    assert [label[3:] for label in labels(corpus)] == [(1, "train")] * 2 + [(2, "test")] * 2 + [(3, "train")] * 2
    assert "No split was given" in corpus.notes[0]


def test_fatal_faults_are_all_listed_at_once(folder):
    rows = [
        ("sub/a.wav", "s", "no", 1, "train"),
        ("sub/b.wav", "s", "no", 1, "test"),
        ("sub/c.wav", "s", "qwzx", 1, "train"),
        ("sub/a.wav", "s", "yes", 1, "train"),
        ("sub/gone.wav", "s", "yes", 2, "train"),
    ]
    with pytest.raises(InputError) as error:
        read_corpus(write_table(folder / "t.csv", rows)).require_usable()
    for part in ("take 1 of 'no' by s is in test", "qwzx PHONE", "'sub/a' is listed more than once", "gone.wav"):
        assert part in str(error.value)


def test_bad_audio_is_listed_and_the_rest_goes_on(folder):
    whole = (folder / "sub/a.wav").read_bytes()
    for name, content in {"empty": b"", "header": whole[:44], "cut": whole[:9000], "junk": b"junk" * 99}.items():
        (folder / f"{name}.wav").write_bytes(content)
    for name, samples in {"silent": 0 * SPEECH, "nan": SPEECH * np.nan, "short": SPEECH[4000:4800]}.items():
        soundfile.write(folder / f"{name}.wav", samples, RATE, "FLOAT")
    for suffix in ("flac", "ogg", "mp3"):
        soundfile.write(folder / "long", np.tile(SPEECH, 20), RATE, format=suffix.upper())
        content = (folder / "long").read_bytes()
        (folder / f"half-{suffix}.{suffix}").write_bytes(content[: len(content) // 2])
    bad = sorted(path.name for path in folder.glob("*.*"))
    corpus = read_corpus(write_table(folder / "t.csv", [(name, "s", "no") for name in ["sub/a.wav", *bad]]))
    assert [label[0] for label in labels(corpus.require_usable())] == ["sub/a"]
    assert [(fault.kind, fault.path) for fault in corpus.faults] == [(FaultKind.AUDIO, str(folder / n)) for n in bad]


def test_a_wav_written_to_a_pipe_is_not_truncated(folder):
    content = bytearray((folder / "sub/a.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (folder / "sub/a.wav").write_bytes(content)
    assert not read_corpus(write_table(folder / "t.csv", [("sub/a.wav", "s", "no")])).faults


def test_plain_lhotse_loads_the_manifest(toy, tmp_path):
    corpus = read_corpus(toy / "table.csv", toy / "lexicon.txt")
    write_cuts(tmp_path / "cuts.jsonl.gz", corpus.cuts)
    loaded = CutSet.from_file(tmp_path / "cuts.jsonl.gz").to_eager()
    assert [cut.to_dict() for cut in loaded] == [cut.to_dict() for cut in corpus.cuts]
    validate(loaded, read_data=True)


@pytest.mark.parametrize("notes", [('"breathy', "", ""), ('"breathy', "", 'loud"'), ("", '"', "")])
def test_an_open_quote_swallows_no_row(folder, notes):
    rows = [f"sub/{name}.wav\ts\tno\t{note}\n" for name, note in zip("abc", notes, strict=True)]
    (folder / "t.tsv").write_text("path\tspeaker\tword\tnotes\n" + "".join(rows))
    with pytest.raises(InputError, match=f"line {2 if notes[0] else 3}: a quote opens"):
        read_corpus(folder / "t.tsv")


def test_notes_of_several_lines_and_rows_above_a_sorted_header_are_read(folder):
    (folder / "t.csv").write_text(
        'sub/a.wav,NA,no,1\npath,speaker,word,take,notes\nsub/b.wav,NA,null,2,"tired,\nslow"\n'
    )
    assert [label[0] for label in labels(read_corpus(folder / "t.csv"))] == ["sub/a", "sub/b"]


def test_every_sheet_of_a_workbook_is_read_and_numbers_stay_as_typed(folder):
    book, header = xlwt.Workbook(), ["Path", "Speaker", "Word", "Take"]
    sheets = {
        "about": [["Recorded in May"]],
        "one": [header, ["sub/a.wav", 7, "no", 1]],
        "two": [[], header, ["sub/b.wav", 7, "no", 2]],
    }
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
    book.save(folder / "t.xls")
    assert labels(read_corpus(folder / "t.xls")) == [("sub/a", "7", "no", 1, "train"), ("sub/b", "7", "no", 2, "train")]
