"""Read-only installations, file systems without locks, and GPUs that torch cannot use."""

import errno
import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from acoustics.corpora.corpus import read_corpus
from acoustics.frontend.extract import extract_features
from acoustics.frontend.settings import AS_SPOKEN, FeatureSettings
from acoustics.frontend.store import read_features
from phonetrack import tensors
from phonetrack.errors import InputError
from phonetrack.parts import Parts
from recipes.run_folder import claimed


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "loop.py").write_text("from phonetrack.jit import compiled\n@compiled()\ndef one():\n    return 1")
    for blocker in ("__pycache__", "home"):  # a file in a folder's place stops even root
        (tmp_path / blocker).touch()
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    command = [sys.executable, "-c", "import loop; print(loop.one())"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment | {"HOME": str(tmp_path / "home")}, capture_output=True
    )
    assert done.stdout == b"1\n", done.stderr


def test_without_file_locks_a_run_works_and_still_keeps_a_second_out(cli, toy, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    command = ["run", toy / "recipe.toml", "--out", tmp_path, "--to", "prepare"]
    with claimed(tmp_path):
        assert "Another run" in cli(*command)[2]
    assert cli(*command)[0] == 0


def test_features_hold_no_file_open_which_nfs_could_not_remove(toy, tmp_path):
    cuts = read_corpus(toy / "table.csv", toy / "lexicon.txt").cuts
    utterances = read_features(extract_features(cuts, Parts(tmp_path), FeatureSettings(sample_rate=16000), AS_SPOKEN))
    assert utterances[0].features().shape[1] == 40
    assert not [each for each in Path("/proc/self/fd").glob("*") if each.resolve().is_relative_to(tmp_path)]


def test_a_gpu_that_torch_cannot_use_is_passed_over_or_refused(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(tensors, "_gpu_fault", tensors._gpu_fault.__wrapped__)
    assert tensors.torch_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no kernel image"):
        tensors.torch_device("cuda")


@pytest.mark.parametrize("change", ["features.sample_rate=16", "network.reaches=-1", "network.cepstra=0"])
def test_a_setting_that_cannot_work_is_refused_by_name(cli, toy, tmp_path, change):
    status, _, err = cli("run", toy / "recipe.toml", "--out", tmp_path, "--set", change)
    assert status == 1
    assert change.partition(".")[2].partition("=")[0] in err
