"""Weights as safetensors files that carry their own checksum."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import numpy as np
import safetensors.numpy

from phonetrack.errors import InputError


def write_weights(path: Path, weights: Mapping[str, np.ndarray]) -> None:
    arrays = {name: np.asarray(values, order="C") for name, values in weights.items()}
    path.write_bytes(safetensors.numpy.save(arrays, {"sha256": _checksum(arrays)}))


def read_weights(path: Path) -> dict[str, np.ndarray]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            expected = (file.metadata() or {}).get("sha256")
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None
    intact = (
        _checksum(weights) == expected if expected else all(map(_plausible, weights, weights.values(), strict=True))
    )
    if not intact or not all(np.isfinite(values).all() for values in weights.values()):
        raise InputError(f"{path} is damaged: these are not the weights that were saved. Copy or train them again.")
    return weights


def _checksum(weights: Mapping[str, np.ndarray]) -> str:
    digest = sha256()
    for name in sorted(weights):
        digest.update(weights[name].data)
    return digest.hexdigest()


def _plausible(name: str, values: np.ndarray) -> bool:
    """For files of release 0.1.0, which have no checksum. A lost block reads as zeros, and other damage as huge values.

    Only the recogniser's layers are sure to have no zeros: the trackers' are padded with them.
    """
    dense = any(layer in name for layer in (".stem.", ".blocks.", ".head.", ".norm.", ".deviation"))
    return np.abs(values).max(initial=0) < 1e6 and not (dense and np.count_nonzero(values == 0) > 4)
