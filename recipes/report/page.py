"""The report as one HTML page that needs no other file."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from acoustics.cache import Cache
from recipes.report import plots, tables
from recipes.report.calls import entries_table
from tracking.phone_encoder.autoencoder import PhoneEncoder

TEMPLATES = Environment(loader=PackageLoader("recipes.report", "."), autoescape=True)
MOST_CONFUSIONS = 12
TRACKING_TABLES = (tables.tracking_table, tables.gain_table, tables.speakers_table)
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a word may hold dollar signs
    "svg.fonttype": "none",  # the browser sets the text, so any script shows
    "svg.hashsalt": "phonetrack",  # the same run gives the same bytes
}


def render_page(results: dict[str, Any], cache: Cache, encoder: PhoneEncoder | None) -> str:
    rows = cache.tested_rows()
    pictures = {
        "commands": _embedded(plots.accuracy_by_command, cache, rows),
        "posteriors": _embedded(plots.posteriorgrams, cache, rows),
        "curves": _embedded(plots.training_curves, results),
    }
    if encoder:
        commands = results["dialogues"]["vocabularies"][0]["commands"]
        codes = {name: dict(zip(own, encoder.codes(own, cache.lexicon), strict=True)) for name, own in commands.items()}
        pictures["codes"] = _embedded(plots.code_distances, codes)
    if "control" in results:
        pictures["control"] = _embedded(plots.success_against_turns, results["control"])
    return TEMPLATES.get_template("page.html").render(
        results=results,
        pictures=pictures,
        corpus_note=tables.corpus_note(results["corpus"]) if "corpus" in results else "",
        dialogue_note=tables.dialogue_note(results["dialogues"]),
        recognition=tables.recognition_table(results),
        users=tables.users_table(results) if "published_accuracy" in results else None,
        control=[tables.control_table(results), tables.equal_terms_table(results)] if "control" in results else None,
        tracking=[[make(results, key) for make in TRACKING_TABLES] for key in results["tracking"]],
        confusions=confusions_table(cache),
        published=tables.published_table(results) if "tested_words" in results else None,
        homophones_note=tables.homophones_note(results),
    )


def render_calls_page(results: dict[str, Any]) -> str:
    picture = _embedded(plots.confidence_calibration, results["calibration"])
    return TEMPLATES.get_template("calls.html").render(results=results, entries=entries_table(results), picture=picture)


def _embedded(draw: Callable[..., Figure], *arguments: Any) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(*arguments).savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def confusions_table(cache: Cache) -> tables.Table:
    rows = cache.tested_rows()
    said, heard, words = cache.word[rows], cache.recognised(rows), cache.lexicon.words
    pairs = Counter(zip(said[said != heard].tolist(), heard[said != heard].tolist(), strict=True))
    cells = []
    for (word, mistake), count in pairs.most_common(MOST_CONFUSIONS):
        speakers = np.unique(cache.speaker[rows][(said == word) & (heard == mistake)])
        names = ", ".join(cache.speakers[speaker] for speaker in speakers)
        cells.append([f"{words[word]} → {words[mistake]}", f"{count} of {(said == word).sum()}", names])
    return tables.Table("Commonest confusions", ["Said → heard", "Test recordings", "Speakers"], cells)
