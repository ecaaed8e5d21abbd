"""Running torch modules repeatably side by side, and storing them without pickles."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from phonetrack.errors import InputError
from phonetrack.workers import cores

_ALLOWED_THREADS = torch.get_num_threads()  # which heeds OMP_NUM_THREADS
_global_generator = threading.Lock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Build layers in here. They draw from torch's one global generator, which threads would race for."""
    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def use_own_cores() -> None:
    """Hold torch, in this thread, to the thread's share of the cores."""
    if torch.get_num_threads() != (wanted := min(_ALLOWED_THREADS, cores())):
        torch.set_num_threads(wanted)


def save_modules(modules: Sequence[nn.Module], path: Path) -> None:
    path.write_bytes(safetensors.torch.save(nn.ModuleList(modules).state_dict()))


def load_modules(modules: Sequence[nn.Module], path: Path) -> None:
    """Fill modules of the same shapes as those saved."""
    try:
        nn.ModuleList(modules).load_state_dict(safetensors.torch.load_file(path))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None
