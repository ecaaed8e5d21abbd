"""The command line: a thin layer over the library.

Commands import what they need when they run, so that `--help` answers at once.
"""

import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, Parameter

from phonetrack import progress
from phonetrack.errors import InputError
from recipes.cli import corpora, recogniser, runs

app = App(
    name="phonetrack",
    help="From recordings of single words to recognisers, phone posteriors and dialogue state trackers.",
    version=lambda: version("phonetrack"),
    default_parameter=Parameter(negative=()),
    result_action="return_int_as_exit_code_else_zero",
)
COMMANDS: tuple[Callable[..., int | None], ...] = (
    runs.run,
    corpora.check,
    recogniser.train,
    recogniser.adapt,
    recogniser.recognize,
    recogniser.align,
    recogniser.commands,
    corpora.export,
)
for order, command in enumerate(COMMANDS):
    app.command(command, sort_key=order)
app.command(App(name="import", help="Bring in another toolkit's output.", sort_key=len(COMMANDS)))
app["import"].command(corpora.import_kaldi, name="kaldi")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        progress.messages.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(200_000)  # importing torch and reading a corpus make many objects, and almost no garbage
    log = logging.getLogger("phonetrack")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        return app(arguments)
    except BrokenPipeError:  # the reader of our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        progress.messages.print(str(error), style="red")
        return 1
