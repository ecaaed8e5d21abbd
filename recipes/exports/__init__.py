"""What a run has made, in forms for other tools and other people."""

from collections.abc import Callable

from recipes.exports.dialogues import export_dialogues, export_dstc
from recipes.exports.kaldi import export_kaldi
from recipes.exports.lhotse import export_lhotse

EXPORTS: dict[str, Callable[..., None]] = {
    "kaldi": export_kaldi,
    "lhotse": export_lhotse,
    "dialogues": export_dialogues,
    "dstc": export_dstc,
}
