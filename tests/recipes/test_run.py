import csv
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from acoustics.corpora.corpus import read_corpus
from phonetrack.digests import folder_digest
from phonetrack.errors import InputError
from recipes.demo import FOLDER, unpack_demo
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from recipes.run_folder import claimed
from recipes.stages.plan import STAGES
from recipes.stages.run import Run
from tests.toy import TARGETS, WORDS, random_cache, record, write_table

NAMES = [stage.name for stage in STAGES]


@pytest.fixture
def again(toy, toy_run, tmp_path):
    """Run the toy recipe on a copy of its finished run, and return the stages computed."""
    shutil.copytree(toy_run, tmp_path / "run")
    return lambda *changes, **options: run_recipe(
        load_recipe(toy / "recipe.toml", changes=changes), tmp_path / "run", **options
    )


def test_only_what_depends_on_a_change_is_computed(again):
    assert again() == []
    assert again("track.epochs=1") == ["track", "report"]
    assert again("simulate.dialogues=30", last="track") == ["simulate", "track"]
    assert again("adapt.epochs=2", last="adapt") == ["adapt"]
    assert again(first="align", last="align", force=True) == ["align"]


def test_the_saved_recipe_repeats_the_run(again, tmp_path):
    assert run_recipe(load_recipe(tmp_path / "run/recipe.toml"), tmp_path / "run") == []


def test_a_damaged_output_is_made_again_and_the_users_file_stays(again, tmp_path):
    (tmp_path / "run/report/notes.txt").write_text("mine")
    (tmp_path / "run/report/index.html").unlink()
    with (tmp_path / "run/cache/posteriors.h5").open("r+b") as file:
        file.write(b"damage")
    assert again() == ["cache", "report"]
    assert (tmp_path / "run/report/notes.txt").read_text() == "mine"


def test_parts_that_nothing_will_go_on_from_are_removed(again, tmp_path):
    (tmp_path / "run/.partial/features/0123/kept").mkdir(parents=True)
    assert (again(), (tmp_path / "run/.partial").exists()) == ([], False)


def test_damaged_records_are_made_again_but_a_later_releases_are_refused(again, tmp_path):
    (tmp_path / "run/run.json").write_text('{"form')
    (tmp_path / "run/decode/stage.json").write_text("")
    assert again() == ["decode"]
    record = tmp_path / "run/cache/stage.json"
    record.write_text(record.read_text().replace('"version": 1', '"version": 7'))
    with pytest.raises(InputError, match=r"stage\.json has stage format version 7"):
        again()


def test_a_file_replaced_under_the_same_name_size_and_time_is_noticed(toy, tmp_path):
    shutil.copytree(toy, tmp_path / "corpus")
    recipe, path = load_recipe(tmp_path / "corpus/recipe.toml"), tmp_path / "corpus/1.0-up-1.wav"
    assert run_recipe(recipe, tmp_path / "run", last="features") == NAMES[:3]
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_recipe(recipe, tmp_path / "run", last="features") == ["prepare", "features"]


def test_the_same_seed_gives_the_same_results_and_another_does_not(toy, toy_run, tmp_path):
    command = [sys.executable, "-m", "phonetrack", "run", toy / "recipe.toml", "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    for name in ("cache/posteriors.h5", "report/results.json", "report/index.html"):
        assert (tmp_path / name).read_bytes() == (toy_run / name).read_bytes()
    run_recipe(load_recipe(toy / "recipe.toml", changes=["seed=1"]), tmp_path, last="train")
    weights = "train/model/weights.safetensors"
    assert (tmp_path / weights).read_bytes() != (toy_run / weights).read_bytes()


def test_the_report_has_the_fixed_keys_and_keeps_names_as_text(toy_run):
    results = json.loads((toy_run / "report/results.json").read_text())
    assert {name: figures["total"] for name, figures in results["recognition"].items()} == dict.fromkeys(TARGETS, 20)
    assert list(results["tracking"]["unseen"]) == ["Baseline", "General", "ValAcc", "PostSeq"]
    assert all({"joint", "slots", "mean"} <= row.keys() for row in results["tracking"]["unseen"].values())
    page = (toy_run / "report/index.html").read_text()
    assert "&lt;i&gt;c/../$x$" in page
    assert "<i>" not in page
    assert page.count("src=") == page.count('src="data:') == 3


def test_with_too_few_words_the_acoustic_stages_finish_and_the_report_says_why(again, tmp_path):
    assert again("simulate.ontology=''") == NAMES[-3:]
    assert "Dialogues need 38 words" in (tmp_path / "run/report/index.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", "train"], "'prepare' is missing"),
        (["--to", "featurs"], "Did you mean 'features'?"),
        (["--from", "track", "--to", "align"], "comes after"),
        (["--set", "targets=bobb"], "Did you mean 'bob'?"),
        (["--corpus", "absent.csv"], "no file or folder"),
        (["--lexicon", "absent.txt"], "Cannot read"),
        (["--scheduler", "pigeon://127.0.0.1"], "No Dask scheduler"),
    ],
)
def test_mistakes_get_a_short_message(cli, toy, tmp_path, arguments, message):
    status, out, err = cli("run", toy / "recipe.toml", "--out", tmp_path / "run", *arguments)
    assert (status, out) == (1, "")
    assert message in err


def test_a_run_keeps_out_of_other_folders(cli, toy, tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "not empty" in cli("run", toy / "recipe.toml", "--out", tmp_path)[2]
    assert "inside the corpus" in cli("run", "commands", "--corpus", tmp_path, "--out", tmp_path / "run")[2]
    assert os.listdir(tmp_path) == ["thesis.tex"]  # noqa: PTH208
    with claimed(tmp_path / "busy"):
        assert "Another run" in cli("run", toy / "recipe.toml", "--out", tmp_path / "busy")[2]


def test_help_and_check_do_not_import_torch(toy):
    code = "import sys; from recipes.cli import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    check = ["check", toy / "table.csv", "--lexicon", toy / "lexicon.txt"]
    for arguments, text in ((["run", "--help"], b"--from"), (check, b"No faults")):
        assert text in subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True).stdout


def test_the_demo_corpus_is_a_small_sound_uaspeech_tree(tmp_path):
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 10e6
    unpack_demo(tmp_path)
    corpus = read_corpus(tmp_path)
    words, labels = corpus.lexicon.words, [cut.supervisions[0] for cut in corpus.cuts]
    assert not corpus.faults
    assert len(words) >= 80
    assert {"yes", "no"} <= set(words)
    assert corpus.lexicon.without_homophones(words) == words
    assert len({label.digest for label in labels}) == len(labels) == 12 * 3 * len(words)
    assert {(label.take, label.split) for label in labels} == {(1, "train"), (2, "test"), (3, "train")}


def test_the_whole_recipe_on_real_recordings(cli, speech, tmp_path):
    with (speech / "impaired-all.csv").open() as file:
        header, *rows = csv.reader(file)
    kept = [row for row in rows if row[1] in ("s02", "s07") or (row[0].startswith("control") and row[3] in "12")]
    table = write_table(tmp_path / "table.csv", [[speech / row[0], *row[1:]] for row in kept], header)
    changes = ["preset=fast", "track.seeds=1", "track.unseen=General,ValAcc,PostSeq,Joint"]
    status, out, _ = cli(
        *(
            "run",
            "commands",
            "--corpus",
            table,
            "--lexicon",
            speech / "commands-lexicon.txt",
            "--out",
            tmp_path / "run",
        ),
        *(part for change in changes for part in ("--set", change)),
    )
    results = json.loads((tmp_path / "run/report/results.json").read_text())
    assert status == 0
    assert "Baseline" in out
    assert results["overall"]["total"] == 240
    assert results["overall"]["errors"] < 0.489 * 240  # Kaldi's rate, with four times the data
    joint = {name: row["joint"] for name, row in results["tracking"]["unseen"].items()}
    assert min(joint[name] for name in ("General", "ValAcc", "PostSeq", "Joint")) > joint["Baseline"]


@pytest.mark.parametrize("absolute", [False, True])
def test_a_moved_corpus_computes_no_features_again(toy, tmp_path, absolute):
    def run_from(folder):
        if absolute:
            header, *rows = csv.reader((toy / "table.csv").read_text().splitlines())
            write_table(folder / "table.csv", [[folder / row[0], *row[1:]] for row in rows], header)
        return run_recipe(load_recipe(folder / "recipe.toml"), tmp_path / "run", last="features")

    assert run_from(shutil.copytree(toy, tmp_path / "here")) == NAMES[:3]
    assert run_from((tmp_path / "here").rename(tmp_path / "there")) == ["prepare"]
    assert "/there/" in Run.open(tmp_path / "run").cuts[0].recording.sources[0].source


def test_another_study_is_refused_and_nothing_changes_unless_forced(cli, toy, toy_run, tmp_path):
    run = shutil.copytree(toy_run, tmp_path / "run")
    table = write_table(tmp_path / "t.csv", record(tmp_path, "bob", 1.0, WORDS, (1, 2), np.random.default_rng(9)))
    random_cache().write(tmp_path / "other.h5")
    before, command = folder_digest(run), ["run", toy / "recipe.toml", "--out", run]
    for other in (["--corpus", table], ["--cache", tmp_path / "other.h5"]):
        assert "other recordings" in cli(*command, *other)[2]
    assert folder_digest(run) == before
    assert cli(*command, "--corpus", table, "--force", "--preset", "fast", "--to", "prepare")[0] == 0
    assert load_recipe(run / "recipe.toml").preset == "fast"
