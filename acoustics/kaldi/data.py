"""Writing Kaldi's data and dictionary directories."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from lhotse import MonoCut

from acoustics.kaldi_files import kaldi_speaker, kaldi_word, write_table
from acoustics.lexicon import Lexicon
from acoustics.lexicon_files import SILENCE


def write_data_directory(folder: Path, cuts: Sequence[MonoCut], names: Mapping[str, str], root: Path) -> None:
    """Each cut is a whole WAV file, whose path starts at `root`. `names` gives its id for Kaldi."""
    tables: dict[str, list[tuple[str, object]]] = defaultdict(list)
    spoken = defaultdict(list)
    first_of_take: dict[tuple[str, str, int], str] = {}
    for cut in sorted(cuts, key=lambda cut: names[cut.id]):
        name, said = names[cut.id], cut.supervisions[0]
        spoken[speaker := kaldi_speaker(said.speaker)].append(name)
        tables["wav.scp"].append((name, root / cut.recording.sources[0].source))
        tables["text"].append((name, kaldi_word(said.text)))
        tables["utt2spk"].append((name, speaker))
        tables["utt2dur"].append((name, cut.duration))
        tables["utt2uniq"].append((name, first_of_take.setdefault((said.speaker, said.text, said.take), name)))
    tables["spk2utt"] = [(speaker, " ".join(own)) for speaker, own in spoken.items()]
    folder.mkdir(parents=True)
    for table, rows in tables.items():
        write_table(folder / table, rows)


def write_dictionary(folder: Path, lexicon: Lexicon) -> None:
    """What `prepare_lang.sh` wants, with <unk> as its unknown word. An optional pause is two pronunciations."""
    rows = {("<unk>", SILENCE)}
    for word, variants in lexicon.entries.items():
        for phones in variants:
            rows |= {(kaldi_word(word), " ".join(p for p in phones if p != gap)) for gap in (SILENCE, "")}
    folder.mkdir(parents=True)
    write_table(folder / "lexicon.txt", rows)
    lists = {
        "silence_phones": (SILENCE,),
        "optional_silence": (SILENCE,),
        "nonsilence_phones": lexicon.phones[1:],
        "extra_questions": (),
    }
    for name, listed in lists.items():
        (folder / f"{name}.txt").write_text("".join(f"{phone}\n" for phone in listed), encoding="utf-8")
