"""Progress bars on standard error. The library shows none unless a caller asks with `shown`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_bars = Progress(
    TextColumn("  {task.description}", markup=False),
    BarColumn(),
    MofNCompleteColumn(),
    TimeRemainingColumn(),
    console=messages,
    transient=True,
    redirect_stdout=False,
    refresh_per_second=4,
)


@contextmanager
def shown() -> Iterator[None]:
    """Draw the bars of everything inside this block, if standard error is a terminal."""
    if messages.is_terminal:
        with _bars:
            yield
    else:
        yield


@contextmanager
def bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves a bar on by some steps. One with no description is not drawn."""
    task = _bars.add_task(description, total=total, visible=bool(description))
    try:
        yield lambda steps: _bars.advance(task, steps)
    finally:
        _bars.remove_task(task)


def tracked[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with bar(description, total) as advance:
        for item in items:
            yield item
            advance(1)


def under_way() -> tuple[str, float] | None:
    """The description of the outermost bar, and the share of it that is done."""
    return next(((task.description, task.percentage / 100) for task in _bars.tasks if task.visible), None)
