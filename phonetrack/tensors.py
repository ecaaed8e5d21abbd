"""Running torch modules repeatably side by side, and storing them without pickles."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from phonetrack.errors import InputError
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
    if wanted != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if wanted == "cuda":
        raise InputError("torch finds no CUDA device here. Leave out --device, or give --device cpu.")
    return torch.device("cpu")


def move_to_device(module: nn.Module) -> torch.device:
    """Modules are made and loaded on the processor, and move when they are first used."""
    with _moving:
        if next(module.parameters()).device != (place := torch_device(means().device)):
            module.to(place)
    return place


def save_modules(modules: Sequence[nn.Module], path: Path) -> None:
    path.write_bytes(safetensors.torch.save(nn.ModuleList(modules).state_dict()))


def load_modules(modules: Sequence[nn.Module], path: Path) -> None:
    """Fill modules of the same shapes as those saved."""
    try:
        nn.ModuleList(modules).load_state_dict(safetensors.torch.load_file(path))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None
