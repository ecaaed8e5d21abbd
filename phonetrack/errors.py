"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

TRAINING_LIBRARIES = frozenset(
    {
        "filelock",
        "jinja2",
        "kaldi_native_io",
        "lhotse",
        "librosa",
        "llvmlite",
        "matplotlib",
        "msgspec",
        "numba",
        "onnx",
        "scipy",
        "starlette",
        "tomli_w",
        "torch",
        "torchaudio",
        "uvicorn",
    }
)


class InputError(Exception):
    """Something the user gave us is wrong. The message names it and says how to mend it."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    by_lower_case = {candidate.lower(): candidate for candidate in valid}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0)
    advice = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return InputError(f"Unknown {kind} '{name}'.{advice}")


def some_of(items: Iterable[str], most: int = 8) -> str:
    """A list short enough for a message: 'a, b, c and 12 more'."""
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


@contextmanager
def needing_the_full_install() -> Iterator[None]:
    """Inside this block, a library that the runtime lacks gives a message that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in TRAINING_LIBRARIES:
            raise
        raise InputError(
            f"This needs {library}, which is not part of phonetrack's runtime. "
            "Install the whole recipe with `pip install .` in a clone of phonetrack."
        ) from None
