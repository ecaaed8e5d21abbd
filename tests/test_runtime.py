"""Running a trained model needs only what runtime.txt lists."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from recipes.cli import main
from tests.toy import write_table

ROOT = Path(__file__).parents[1]
TRAINING_ONLY = ["torch", "torchaudio", "lhotse", "onnx", "numba", "scipy", "librosa", "matplotlib"]
# Its first argument names the libraries to treat as not installed. It ends by printing those that it loaded.
COMMAND = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
from recipes.cli import main
status = main(sys.argv[2:])
print(*(name for name, module in sys.modules.items() if module))
sys.exit(status)
"""


def run(*arguments, without=()):
    command = [sys.executable, "-c", COMMAND, " ".join(without), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    *out, loaded = done.stdout.splitlines() or [""]
    return done.returncode, out, done.stderr, set(loaded.split())


@pytest.fixture(scope="module")
def takes(toy):
    return sorted(toy.glob("0.95-*.wav"))


def test_the_runtime_asks_for_the_same_versions_as_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    runtime = [line for line in (ROOT / "runtime.txt").read_text().splitlines() if not line.startswith("#")]
    assert set(runtime) < set(project)


def test_recognition_is_the_same_to_the_bit_with_and_without_the_training_libraries(toy, toy_model):
    status, light, err, _ = run("recognize", toy_model, toy / "table.csv", "--json", "--alone", without=TRAINING_ONLY)
    assert status == 0, err
    _, full, _, loaded = run("recognize", toy_model, toy / "table.csv", "--json", "--alone")
    assert loaded.isdisjoint({"torch", "lhotse"})
    assert light == full
    assert json.loads(light[0])["nbest"]


def test_align_runs_without_them(toy, toy_model, tmp_path):
    status, _, err, _ = run("align", toy_model, toy / "table.csv", "--out", tmp_path, without=TRAINING_ONLY)
    assert status == 0, err
    assert any(path.stat().st_size for path in tmp_path.glob("*.ctm"))


def test_talk_loads_neither_torch_nor_lhotse_and_runs_without_them(toy, toy_model, takes, tmp_path):
    rows = [(path, "Eve", path.stem.split("-")[1]) for path in takes]
    table = write_table(tmp_path / "takes.csv", rows, ("path", "speaker", "word"))
    (tmp_path / "home.toml").write_text('slots = ["thing", "do"]\n[goals]\nlamp = ["up", "down"]\ndoor = ["open"]\n')
    system = tmp_path / "system"
    enrol = ["enrol", table, "--model", toy_model, "--ontology", tmp_path / "home.toml", "--out", system]
    assert main(list(map(str, enrol))) == 0
    status, full, questions, loaded = run("talk", system, *takes)
    assert status == 0
    assert loaded.isdisjoint({"torch", "lhotse"})
    assert run("talk", system, *takes, without=TRAINING_ONLY)[:3] == (0, full, questions)


def test_a_run_that_is_up_to_date_loads_neither(toy, toy_run):
    status, _, err, loaded = run("run", toy / "recipe.toml", "--out", toy_run)
    assert status == 0, err
    assert loaded.isdisjoint({"torch", "lhotse"})


def test_training_says_what_to_install(toy, tmp_path):
    arguments = ["train", toy / "table.csv", "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "model"]
    status, _, err, _ = run(*arguments, without=TRAINING_ONLY)
    assert status == 1
    assert "pip install" in err
    assert "Traceback" not in err
