"""Both directions, against the real Kaldi programs."""

import json
import os
import shutil

import numpy as np
import pytest
import soundfile

from acoustics.cache import Cache
from acoustics.frontend.filterbank import filterbank, mfcc
from acoustics.hmm.alignments import read_alignments
from acoustics.kaldi_files import read_alignment_archive, read_frame_archive, read_table
from acoustics.lexicon import lexicon_for
from tests.kaldi import PRESENT, decode, shell, train_monophones, write_features, write_posteriors
from tests.toy import QUICK

pytestmark = pytest.mark.skipif(not PRESENT and not os.environ.get("CI"), reason="Kaldi is not on PATH")
CHANGES = [part for change in QUICK for part in ("--set", change)]


@pytest.fixture(scope="module")
def exported(toy_run, tmp_path_factory):
    from recipes.cli import main

    out = tmp_path_factory.mktemp("export")
    assert main(["export", "kaldi", str(toy_run), "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def system(exported, tmp_path_factory):
    """A monophone model that Kaldi trained on our export, in a copy of the training directory."""
    data = shutil.copytree(exported / "data/train", tmp_path_factory.mktemp("kaldi") / "train")
    write_features(data, 1)
    train_monophones(data, lexicon_for([], exported / "data/local/dict/lexicon.txt"), 1, iterations=8)
    shell(data, "show-transitions phones.txt final.mdl > transitions.txt")
    return data


def word_error(cli, *arguments):
    _, out, err = cli("recognize", *arguments, "--json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert lines, err
    return np.mean([f"-{line['nbest'][0]['word']}-" not in line["id"] for line in lines])


@pytest.mark.parametrize(
    "name", ["impaired/s02/s02-backward-3.flac", "control/s01/s01-yes-1.flac", "digits/george/george-eight-1.flac"]
)
def test_features_match_kaldis(speech, tmp_path, name):
    samples, rate = soundfile.read(speech / name, dtype="float32")
    soundfile.write(tmp_path / "a.wav", samples, rate)
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    ours = filterbank(samples, rate)
    for program, mine, most in (("fbank", ours, 0.02), ("mfcc", mfcc(ours), 0.05)):
        options = f"--dither=0 --use-energy=false --num-mel-bins=40 --sample-frequency={rate}"
        shell(tmp_path, f"compute-{program}-feats {options} scp:wav.scp ark:out.ark")
        difference = np.abs(dict(read_frame_archive(tmp_path / "out.ark", 0))["a"] - mine)
        assert difference.mean() < 2e-4
        assert difference.max() <= most


def test_the_export_is_sorted_as_kaldi_wants_and_ties_copies_to_their_take(exported):
    data = exported / "data/train"
    shell(
        data, "export LC_ALL=C; for f in wav.scp text utt2* spk2utt feats.scp; do sort -c -u -k1,1 $f || exit 1; done"
    )
    shell(data, "LC_ALL=C sort -k2 utt2spk | cmp - utt2spk; rm log.0")
    takes = read_table(data / "utt2uniq")
    assert {take.value for take in takes.values()} == {name for name in takes if "-tp" not in name}
    durations = read_table(data / "utt2dur")
    for line in shell(exported, "wav-to-duration scp:data/train/wav.scp ark,t:-").splitlines():
        name, seconds = line.split()
        assert float(seconds) == pytest.approx(
            float(durations[takes[name].value].value) / (0.9 if "-tp" in name else 1), abs=1e-3
        )


def test_kaldi_reads_our_archives_and_they_line_up_with_its_own_frames(exported, tmp_path):
    shell(tmp_path, f"compute-fbank-feats --config={exported}/fbank.conf scp:{exported}/data/train/wav.scp ark:own.ark")
    own = dict(read_frame_archive(tmp_path / "own.ark", 0))

    def through_kaldi(program, name, reader):
        shell(tmp_path, f"{program} scp:{exported}/{name}.scp ark:copy.ark")
        return dict(reader(tmp_path / "copy.ark"))

    def matrices(name):
        return through_kaldi("copy-feats", name, lambda path: read_frame_archive(path, 0))

    features = matrices("data/train/feats")
    assert features.keys() == own.keys()
    assert max(np.abs(features[name] - own[name]).mean() for name in own) < 0.02
    paths = through_kaldi("copy-int-vector", "exp/train/ali", read_alignment_archive)
    assert {name: len(path) for name, path in paths.items()} == {name: len(each) for name, each in own.items()}
    states, phones, likelihoods = (
        matrices(f"exp/train/{n}") for n in ("state_posteriors", "phone_posteriors", "loglikes")
    )
    for name, posteriors in phones.items():
        np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-4)
        assert states[name].shape == likelihoods[name].shape == (len(own[name]), 3 * posteriors.shape[1])
    assert np.mean([(phones[name].argmax(axis=1) == paths[name] // 3).mean() for name in phones]) > 0.8


@pytest.mark.parametrize(
    ("command", "name", "table"),
    [
        ("ali-to-phones --ctm-output final.mdl ark:ali.0 -", "phones.ctm", "phones.txt"),
        ("ali-to-pdf final.mdl ark:ali.0 ark:- | gzip", "pdfs.gz", "transitions.txt"),
    ],
)
def test_our_network_trains_from_kaldis_alignments(cli, toy, toy_run, system, tmp_path, command, name, table):
    shell(system, f"{command} > {tmp_path / name}")
    options = ["--set", f"align.alignments={tmp_path / name}", "--set", f"align.table={system / table}"]
    status, _, err = cli("run", toy / "recipe.toml", "--out", tmp_path / "run", "--to", "train", *options)
    assert status == 0, err
    theirs, ours = (read_alignments(run / "align/fold-0.h5") for run in (tmp_path / "run", toy_run))
    assert theirs.keys() == ours.keys()
    assert 0.7 < np.mean([(theirs[key] // 3 == ours[key] // 3).mean() for key in ours]) < 1
    assert word_error(cli, tmp_path / "run/train/model", toy / "table.csv") < 0.05


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cat ali.0", "Convert transition ids"),
        ("ali-to-pdf final.mdl ark:ali.0 ark,t:- | sed 's/$/0 0/'", "does not line up"),
        ("ali-to-pdf final.mdl ark:ali.0 ark:- | head -c 3000; true", "damaged"),
    ],
)
def test_alignments_that_do_not_fit_are_refused(cli, toy, system, tmp_path, command, message):
    shell(system, f"({command}) > {tmp_path}/ali")
    options = ["--set", f"align.alignments={tmp_path}/ali", "--set", f"align.table={system}/transitions.txt"]
    assert message in cli("run", toy / "recipe.toml", "--out", tmp_path / "run", *options)[2]


def test_compressed_features_stand_in_for_audio(cli, toy, toy_model, system, tmp_path):
    for name in ("text", "utt2spk", "utt2uniq", "mfcc.0.ark"):
        shutil.copy(system / name, tmp_path)
    shutil.copy(system / "all.scp", tmp_path / "feats.scp")
    model = tmp_path.with_name("feature-model")
    assert cli("train", tmp_path, "--lexicon", toy / "lexicon.txt", "--out", model, *CHANGES)[0] == 0
    assert word_error(cli, model, tmp_path) < 0.05
    assert "needs a data directory with feats.scp" in cli("recognize", model, toy / "1.0-up-1.wav")[2]
    assert "trained on audio" in cli("recognize", toy_model, tmp_path)[2]


@pytest.mark.parametrize("kind", ["nbest", "likelihoods", "sparse"])
def test_a_kaldi_recognisers_output_reaches_a_trained_tracker(cli, toy, exported, system, tmp_path, kind):
    data = tmp_path / "data"
    data.mkdir()
    for name in ("wav.scp", "text", "utt2spk", "utt2uniq"):
        lines = [line for split in ("train", "test") for line in (exported / "data" / split / name).open()]
        (data / name).write_text("".join(sorted(lines)))
    write_features(data, 1)
    decode(data, system)
    write_posteriors(data, system)
    options = {
        "nbest": ["--nbest", data / "nbest", "--acoustic-costs", data / "costs", "--symbols", system / "words.txt"],
        "likelihoods": ["--posteriors", data / "likelihoods.ark", "--table", system / "transitions.txt"],
        "sparse": ["--posteriors", data / "posteriors.ark", "--table", system / "transitions.txt"],
    }[kind]
    options += ["--trained-on", system, "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "cache"]
    status, notes, err = cli("import", "kaldi", data, *options)
    assert status == 0, err
    assert ("nats below the list's last word" in notes) == (kind == "nbest")
    cache = Cache.read(tmp_path / "cache/posteriors.h5")
    assert set(cache.id) == read_table(exported / "data/test/text").keys()
    assert (cache.scores.argmax(axis=1) == cache.word).mean() > 0.9
    np.testing.assert_allclose(cache.values.sum(axis=1), 1, atol=1e-4)
    run = ["run", toy / "recipe.toml", "--cache", tmp_path / "cache/posteriors.h5", "--out", tmp_path / "run"]
    assert cli(*run)[0] == 0
    assert (tmp_path / "run/track/unseen/PostSeq-1/tracker.json").exists()
    assert (
        json.loads((tmp_path / "run/report/results.json").read_text())["tracking"]["unseen"]["Baseline"]["joint"] > 0.4
    )
