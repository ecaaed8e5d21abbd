"""The path for GPUs. Without one, a stand-in checks that each tensor is where CUDA would need it, and no more."""

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from acoustics.audio import read_audio
from acoustics.cache import Cache
from acoustics.recognition.model import Model
from phonetrack import tensors
from phonetrack.workers import using
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe

STAND_IN = torch.device("cpu", 1)


def moved(tensor):
    return getattr(tensor.untyped_storage(), "moved", False)


def marked(result, mark):
    for each in filter(torch.is_tensor, tree_leaves(result)):
        each.untyped_storage().moved = mark
    return result


class Moves(TorchFunctionMode):
    def __torch_function__(self, function, _, arguments=(), options=None):
        options, name = options or {}, function.__name__
        places = [each for each in (*arguments, *options.values()) if isinstance(each, torch.device)]
        places += [torch.device("cpu")] * (name == "cpu")
        result = function(*arguments, **options)
        if function == torch.Tensor.device.__get__:
            return STAND_IN if moved(arguments[0]) else result
        if name == "numpy":
            assert options.get("force") or not moved(arguments[0])
        if name in ("__deepcopy__", "new_tensor"):
            return marked(result, moved(arguments[0]))
        return marked(result.clone(), places[0] == STAND_IN) if places and torch.is_tensor(result) else result


class NoMixing(TorchDispatchMode):
    seen = 0

    def __torch_dispatch__(self, function, _, arguments=(), options=None):
        given = list(filter(torch.is_tensor, tree_leaves((arguments, options))))
        result = function(*arguments, **options or {})
        if "copy_" in function.__name__ or not any(map(moved, given)):
            return result
        assert all(moved(each) for each in given if each.ndim), function
        self.seen += 1
        return marked(result, True)


def test_no_operation_mixes_two_devices(toy, tmp_path, monkeypatch):
    export = torch.onnx.export

    def export_unwatched(module, arguments, *rest, **options):  # torch cannot trace under a dispatch mode
        assert len(set(map(moved, [*module.state_dict().values(), *arguments]))) == 1
        with _disable_current_modes(), torch._C.DisableTorchFunction():
            export(module, arguments, *rest, **options)

    monkeypatch.setattr(torch.onnx, "export", export_unwatched)
    monkeypatch.setattr(tensors, "torch_device", lambda _: STAND_IN)
    recipe = load_recipe(toy / "recipe.toml", changes=["train.epochs=2", "train.batch=128", "adapt.batch=128"])
    with using(jobs=1), Moves(), NoMixing() as watch:
        run_recipe(recipe, tmp_path, last="decode")
        with pytest.raises(AssertionError):
            torch.ones(2).to(STAND_IN) + torch.ones(2)
    assert watch.seen > 1000


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_refused_before_any_work(cli, toy, tmp_path):
    assert "no CUDA device" in cli("run", toy / "recipe.toml", "--out", tmp_path / "run", "--device", "cuda")[2]
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_agrees_with_the_processor(toy, tmp_path):
    with using(device="cuda"):
        run_recipe(load_recipe(toy / "recipe.toml"), tmp_path, last="cache")
    cache, model = Cache.read(tmp_path / "cache/posteriors.h5"), Model.load(tmp_path / "adapt/model")
    rows = np.flatnonzero((cache.split == "test") & (cache.rate == 1))
    assert (cache.recognised(rows) == cache.word[rows]).mean() > 0.9
    for row in rows:
        alone = model.hear(*read_audio(toy / f"{cache.id[row]}.wav"), cache.speakers[cache.speaker[row]])
        np.testing.assert_allclose(alone.scores, cache.scores[row], atol=1e-2)
