"""lhotse cut manifests."""

import gzip
import json
from collections.abc import Iterable
from itertools import batched
from pathlib import Path

from lhotse import CutSet, MonoCut
from lhotse.augmentation import AudioTransform

from phonetrack.errors import InputError


def write_cuts(path: Path, cuts: Iterable[MonoCut]) -> None:
    """As `cuts.to_file`, but the same cuts always give the same bytes, and without its slow deep copies."""

    def fields(item: object) -> dict[str, object]:
        if isinstance(item, AudioTransform):
            return {"name": type(item).__name__, "kwargs": vars(item)}
        known = {name: value for name, value in vars(item).items() if value is not None}
        return known | {"type": "MonoCut"} if isinstance(item, MonoCut) else known

    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for some in batched(cuts, 4096):
            file.write("".join(json.dumps(cut, default=fields) + "\n" for cut in some).encode())


def read_cuts(path: Path, *, allow_commands: bool = False) -> CutSet:
    cuts = CutSet.from_jsonl_lazy(path).to_eager()
    if not allow_commands and any(cut.has_recording and cut.recording.sources[0].type != "file" for cut in cuts):
        raise InputError(f"The audio of {path} comes from shell commands. Give --allow-commands if you trust them.")
    return cuts
