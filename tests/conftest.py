import os
from pathlib import Path

import pytest
from hypothesis import settings

from recipes.cli import main
from tests.toy import QUICK, write_toy_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def speech():
    """The real recordings that docs/benchmarks.md describes."""
    if "PHONETRACK_TEST_DATA" not in os.environ:
        pytest.skip("PHONETRACK_TEST_DATA is not set")
    return Path(os.environ["PHONETRACK_TEST_DATA"], "speech")


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with table.csv, lexicon.txt, ontology.toml and recipe.toml. Tests must not change it."""
    return write_toy_corpus(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy_run(toy, tmp_path_factory):
    out = tmp_path_factory.mktemp("toy-run")
    assert main(["run", str(toy / "recipe.toml"), "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def toy_model(toy, tmp_path_factory):
    out = tmp_path_factory.mktemp("toy-model")
    changes = [part for change in QUICK for part in ("--set", change)]
    arguments = ["train", toy / "table.csv", "--lexicon", toy / "lexicon.txt", "--out", out, *changes]
    assert main(list(map(str, arguments))) == 0
    return out


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def dstc(speech):
    """DSTC2, DSTC3's seed calls, and the official scorer's figures for some trackers."""
    return speech.with_name("dstc")
