"""Running torch modules repeatably side by side, and storing them without pickles."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from phonetrack.errors import InputError
from phonetrack.weights import read_weights, write_weights
from phonetrack.workers import Device, means

_global_generator, _moving = threading.Lock(), threading.Lock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Build layers in here. They draw from torch's one global generator, which threads would race for."""
    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_core() -> Iterator[None]:
    """Hold torch to one core in this thread. With more, its sums would depend on how many there are."""
    if (before := torch.get_num_threads()) > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)


def torch_device(wanted: Device) -> torch.device:
    if wanted != "cpu" and not _gpu_fault():
        return torch.device("cuda", torch.cuda.current_device())
    if wanted == "cuda":
        raise InputError(f"{_gpu_fault()} Leave out --device, or give --device cpu.")
    return torch.device("cpu")


@cache
def _gpu_fault() -> str:
    """Why the GPU cannot be used, if it cannot. torch calls one available even if its build has no code for it."""
    if not torch.cuda.is_available():
        return "torch finds no CUDA device here."
    try:
        (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).sum().item()
    except (RuntimeError, AssertionError) as error:
        fault = f"This build of torch cannot use the GPU: {str(error).splitlines()[0]}"
        logging.getLogger("phonetrack").warning("%s", fault)
        return fault
    return ""


def move_to_device(module: nn.Module) -> torch.device:
    """Modules are made and loaded on the processor, and move when they are first used."""
    with _moving:
        if next(module.parameters()).device != (place := torch_device(means().device)):
            module.to(place)
    return place


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.numpy(force=True).copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    try:
        module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    except RuntimeError as error:
        raise InputError(f"The stored weights are damaged, or belong to another network: {error}") from None


def save_modules(modules: Sequence[nn.Module], path: Path) -> None:
    write_weights(path, weights_of(nn.ModuleList(modules)))


def load_modules(modules: Sequence[nn.Module], path: Path) -> None:
    """Fill modules of the same shapes as those saved."""
    load_weights(nn.ModuleList(modules), read_weights(path))
