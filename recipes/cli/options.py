"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

LexiconFile = Annotated[
    Path | None, Parameter(help="Pronunciations, one `word phone phone ...` a line. Without it, CMUdict.")
]
Changes = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set", help="Change a setting, as in `--set train.epochs=10`. Repeat it for several.", show_default=False
    ),
]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
