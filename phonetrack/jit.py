"""Inner loops that numba compiles when they are first needed.

Loading numba takes about a second, far longer than recognising one word. So the loops that run a trained model are
`vectorised`: they run through numpy until they have been used enough to repay that second, and always where numba is
not installed. Both ways do the same operations in the same order, and so give the same bits.
"""

import threading
import time
from collections.abc import Callable, Iterable
from functools import cache, wraps
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, cast

PATIENCE_SECONDS = 0.15  # spent in numpy by all vectorised functions, after which they are compiled
EXACT = {"nnan", "nsz"}  # the only fast-math options that change no result

_loading = threading.Lock()
_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_numpy_seconds = 0.0


def lanes(count: int) -> Iterable[Any]:
    """Indices of independent work: `range(count)` when compiled, and otherwise one slice that numpy does at once.

    An element read with such an index may be a view, so it must be used before its place is written to.
    """
    return (slice(0, count),)


def subroutine[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Let compiled functions call this one, which stays a plain function for Python."""

    def decorate(function: F) -> F:
        _unregistered.append((function, options))
        return function

    return decorate


def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """`numba.njit`, without the GIL, and with its machine code kept between runs."""

    def decorate(function: F) -> F:
        dispatcher = None

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal dispatcher
            if dispatcher is None:
                with _loading:
                    dispatcher = dispatcher or _dispatcher(function, options)
            return dispatcher(*arguments)

        return cast(F, call)

    return decorate


def vectorised[F: Callable[..., Any]](function: F) -> F:
    """For a function whose innermost loops are over `lanes`."""
    fast = compiled(fastmath=EXACT, error_model="numpy")(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        global _numpy_seconds
        if _numpy_seconds > PATIENCE_SECONDS and _has_numba():
            return fast(*arguments)
        began = time.perf_counter()
        result = function(*arguments)
        _numpy_seconds += time.perf_counter() - began
        return result

    return cast(F, call)


def expect_much_work() -> None:
    """Compile `vectorised` functions from their next call on."""
    global _numpy_seconds
    _numpy_seconds = float("inf")


@cache
def _has_numba() -> bool:
    return find_spec("numba") is not None


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    numba = _numba()
    while _unregistered:
        called, own_options = _unregistered.pop()
        numba.extending.register_jitable(error_model="numpy", **own_options)(called)
    jit = numba.njit(cache=True, nogil=True, **options)
    try:
        return jit(function)
    except RuntimeError:  # both the installation and the home folder are read-only
        numba.config.CACHE_DIR = _private_cache().name
        return jit(function)


@cache
def _numba() -> Any:
    import numba.extending

    numba.extending.overload(lanes, inline="always")(lambda count: lambda count: range(count))
    return numba


@cache
def _private_cache() -> TemporaryDirectory[str]:
    """It lasts until Python ends. numba's cache holds pickles, so it must not be one that other users share."""
    return TemporaryDirectory(prefix="phonetrack-", ignore_cleanup_errors=True)
