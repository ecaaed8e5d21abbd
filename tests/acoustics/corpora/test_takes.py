"""One act of speaking is one take, however it arrives."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from lhotse import AudioSource, CutSet, MultiCut, Recording, SupervisionSegment

from acoustics.audio import read_audio, resampled
from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.cuts import cut_samples
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.labels import by_speaker_and_word
from acoustics.corpora.listing import FaultKind
from acoustics.corpora.same_take import phase_spectrum, same_takes
from phonetrack.errors import InputError
from tests.sounds import encoded, other_microphone
from tests.toy import RATE, WORDS, say, write_table

ARRIVALS = ("microphone", "copy", "phone", "narrowband")


def write_take(stem, samples, arrivals, rng):
    """The files of one act of speaking."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(paths := Path(f"{stem}.wav"), samples, RATE)
    paths = [paths]
    for arrival in sorted(arrivals):
        paths.append(path := Path(f"{stem}.m4a" if arrival == "phone" else f"{stem}-{arrival}.wav"))
        if arrival == "copy":
            shutil.copy(paths[0], path)
        elif arrival == "phone":
            path.write_bytes(encoded(samples, RATE, "ipod", "aac"))
        elif arrival == "narrowband":
            soundfile.write(path, resampled(samples, RATE, 8000), 8000)
        else:
            soundfile.write(path, other_microphone(samples, RATE, rng), RATE)
    return paths


def write_layouts(root, rows):
    """The same recordings as a table, a Kaldi directory, a lhotse manifest and a TORGO tree would list them."""
    names = {path: f"{speaker}-{word}-{path.name}".replace(".wav", "") for path, speaker, word in rows}
    (root / "kaldi").mkdir()
    for file, column in (("wav.scp", 0), ("utt2spk", 1), ("text", 2)):
        (root / "kaldi" / file).write_text("".join(f"{names[row[0]]} {row[column]}\n" for row in rows))
    cuts = []
    for path, speaker, word in rows:
        samples, rate = read_audio(path)
        cut = Recording(
            names[path], [AudioSource("file", [0], str(path))], rate, len(samples), len(samples) / rate
        ).to_cut()
        cut.supervisions = [SupervisionSegment(cut.id, cut.id, 0, cut.duration, 0, word, speaker=speaker)]
        cuts.append(cut)
    CutSet(cuts).to_file(root / "cuts.jsonl")
    return (
        root / "folders",
        write_table(root / "table.csv", rows[::-1], ("path", "speaker", "word")),
        root / "kaldi",
        root / "cuts.jsonl",
    )


@settings(max_examples=8)
@given(st.lists(st.sets(st.sampled_from(ARRIVALS)), min_size=12, max_size=12), st.integers(0, 1000))
def test_every_layout_gives_the_same_takes_and_split(tmp_path_factory, arrivals, seed):
    root, rng = tmp_path_factory.mktemp("layouts"), np.random.default_rng(seed)
    acts = [(speaker, word, take) for speaker in ("F01", "M02") for word in ("yes", "no") for take in (1, 2, 3)]
    rows, truth = [], {}
    for (speaker, word, take), own in zip(acts, arrivals, strict=True):
        paths = write_take(root / "folders" / speaker / word / str(take), say(WORDS[word], rng)[0], own, rng)
        rows += [(path, speaker, word) for path in paths]
        truth |= dict.fromkeys(map(str, paths), (speaker, word, take, "test" if take == 2 else "train"))
        session, code = root / "torgo" / speaker / f"Session{take}", {"yes": "CW1", "no": "CW2"}[word]
        (session / "prompts").mkdir(parents=True, exist_ok=True)
        (session / f"prompts/{code}.txt").write_text(word)
        for number, (path, microphone) in enumerate(zip(paths, ("wav_headMic", "wav_arrayMic"), strict=False), 2):
            name = f"{speaker}_B{take}_{code}_M{number}"
            for link in (session / microphone / f"{code}.wav", root / f"uaspeech/audio/{speaker}/{name}.wav"):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(path)
                truth[str(link)] = truth[str(path)]
            (mlf := root / f"uaspeech/mlf/{speaker}_word.mlf").parent.mkdir(exist_ok=True)
            with mlf.open("a") as file:
                file.write(f'"*/{name}.lab"\n{word}\n.\n')
    for layout in (*write_layouts(root, rows), root / "torgo", root / "uaspeech"):
        corpus = read_corpus(layout, split=True)
        found = {
            c.recording.sources[0].source: (s.speaker, s.text, s.take, s.split)
            for c in corpus.cuts
            for s in c.supervisions
        }
        assert not corpus.faults
        assert found == {path: truth[path] for path in found}
        assert set(found.values()) == set(truth.values())


def test_copies_are_named_and_count_once(tmp_path):
    rng = np.random.default_rng(0)
    write_take(tmp_path / "Ann/no/1", say("a o", rng)[0], ["copy", "microphone"], rng)
    shutil.copytree(tmp_path / "Ann/no", tmp_path / "Ann/yes", ignore=shutil.ignore_patterns("1-*"))
    corpus = read_corpus(tmp_path, split=True)
    assert [cut.id for cut in corpus.cuts] == ["Ann/no/1", "Ann/no/1-microphone"]
    assert "Ann/no/1-copy (of Ann/no/1)" in corpus.notes[1]
    assert "Ann/no/1 and Ann/no/1-microphone" in corpus.notes[2]
    assert [fault.kind for fault in corpus.faults] == [FaultKind.COPY]


def test_two_microphones_on_both_sides_of_a_given_split_are_refused(tmp_path):
    rng = np.random.default_rng(0)
    near, far = write_take(tmp_path / "1", say("a o", rng)[0], ["microphone"], rng)
    table = write_table(tmp_path / "t.csv", [(near, "Ann", "no", 1, "train"), (far, "Ann", "no", 2, "test")])
    with pytest.raises(InputError, match=r"is in test here and in train as 1\.wav"):
        read_corpus(table).require_usable()


def test_among_many_takes_of_one_word_just_the_true_pairs_are_found():
    rng = np.random.default_rng(0)
    takes = [say("i e s", rng)[0] for _ in range(100)]
    takes += [other_microphone(each, RATE, rng) for each in takes[:20]]
    assert sorted(same_takes([phase_spectrum(each, RATE) for each in takes])) == [(n, 100 + n) for n in range(20)]


def test_no_two_real_takes_of_a_steady_voice_are_joined(speech):
    for own in by_speaker_and_word(list_corpus(speech / "digits-train.csv").entries):
        assert not list(same_takes([phase_spectrum(*read_audio(entry.path)) for entry in own]))


@pytest.mark.parametrize("files", [1, 2])
def test_the_channels_of_one_cut_are_one_take_even_if_one_is_dead(tmp_path, files):
    rng, cuts = np.random.default_rng(0), []
    for take in "123":
        word = say("a o", rng)[0]
        channels = np.c_[0.002 * rng.normal(size=len(word)), word]
        sources = [
            AudioSource("file", own.tolist(), str(tmp_path / f"{take}-{own[0]}.wav"))
            for own in np.split(np.arange(2), files)
        ]
        for source in sources:
            soundfile.write(source.source, channels[:, source.channels], RATE)
        recording = Recording(take, sources, RATE, len(word), len(word) / RATE)
        said = SupervisionSegment(take, take, 0, recording.duration, [0, 1], "no", speaker="Ann")
        cuts.append(MultiCut(take, 0, recording.duration, [0, 1], [said], recording=recording))
    CutSet(cuts).to_file(tmp_path / "both.jsonl")
    CutSet([mono for cut in cuts for mono in cut.to_mono()]).to_file(tmp_path / "mono.jsonl")
    assert [cut_samples(cut).std() > 0.02 for cut in read_corpus(tmp_path / "both.jsonl").cuts] == [True] * 3
    assert [cut.supervisions[0].take for cut in read_corpus(tmp_path / "mono.jsonl").cuts] == [1, 1, 2, 2, 3, 3]
