"""Compiling inner loops with numba."""

from collections.abc import Callable
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numba


def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """`numba.njit` that releases the GIL and keeps its machine code between runs, if any folder can be written to."""

    def decorate(function: F) -> F:
        jit = numba.njit(cache=True, nogil=True, **options)
        try:
            return jit(function)
        except RuntimeError:  # both the installation and the home folder are read-only
            vars(numba.config)["CACHE_DIR"] = _private_cache().name
            return jit(function)

    return decorate


@cache
def _private_cache() -> TemporaryDirectory[str]:
    """It lasts until Python ends. numba's cache holds pickles, so it must not be one that other users share."""
    return TemporaryDirectory(prefix="phonetrack-", ignore_cleanup_errors=True)
