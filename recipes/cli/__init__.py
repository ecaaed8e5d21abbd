"""The command line: a thin layer over the library.

Commands import what they need when they run, so that `--help` answers at once.
"""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, Parameter

from phonetrack import progress
from phonetrack.errors import InputError, needing_the_full_install
from phonetrack.names import printable
from recipes.cli import corpora, live, recogniser, runs, trackers

app = App(
    name="phonetrack",
    help="From recordings of single words to recognisers, phone posteriors and dialogue state trackers.",
    version=lambda: version("phonetrack"),
    default_parameter=Parameter(negative=()),
    result_action="return_int_as_exit_code_else_zero",
)


def _add(group: App, *commands: Callable[..., int | None] | App) -> App:
    """Help lists the commands in this order."""
    for order, command in enumerate(commands):
        if isinstance(command, App):
            command.sort_key = order
            group.command(command)
        else:
            group.command(command, sort_key=order)
    return group


_tracker = App(name="tracker", help="Train, run and score state trackers.")
_import = App(name="import", help="Bring in another toolkit's output.")
_import.command(corpora.import_kaldi, name="kaldi")
_import.command(corpora.import_scores, name="scores")
_add(
    app,
    runs.run,
    runs.compare,
    corpora.check,
    recogniser.train,
    recogniser.adapt,
    recogniser.recognize,
    recogniser.align,
    recogniser.commands,
    _add(_tracker, trackers.train, trackers.run, trackers.score, trackers.encoder),
    live.enrol,
    live.talk,
    live.studio,
    corpora.export,
    _import,
)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        progress.messages.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(200_000)  # importing torch and reading a corpus make many objects, and almost no garbage
    atexit.register(gc.freeze)  # or the collector would spend most of a second on them as Python ends
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a word that the terminal cannot show
    log = logging.getLogger("phonetrack")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        with needing_the_full_install():
            return app(arguments)
    except BrokenPipeError:  # the reader of our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except UnicodeEncodeError as error:
        progress.messages.print(f"A name is not UTF-8. Rename it: {printable(error.object)[:300]}", style="red")
        return 1
    except (InputError, OSError) as error:
        progress.messages.print(printable(str(error)), style="red")
        return 1
