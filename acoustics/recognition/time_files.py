"""Word and phone times as CTM files and Praat TextGrids."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from acoustics.recognition.times import Span, Times
from phonetrack.storage import new_folder


def write_times(folder: Path, recordings: Iterable[Times]) -> None:
    """Fill a new folder with `phones.ctm`, `words.ctm` and `textgrids/<id>.TextGrid`."""
    with (
        new_folder(folder) as draft,
        (draft / "phones.ctm").open("w", encoding="utf-8") as phones,
        (draft / "words.ctm").open("w", encoding="utf-8") as words,
    ):
        for times in recordings:
            phones.writelines(_ctm_line(times.id, span) for span in times.phones)
            words.write(_ctm_line(times.id, times.word))
            parts = [re.sub(r'^\.|[\\:*?"<>|%]', _escaped, part) for part in times.id.split("/") if part]
            path = draft.joinpath("textgrids", *parts[:-1], f"{parts[-1]}.TextGrid")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_textgrid(times), encoding="utf-8")


def _escaped(match: re.Match[str]) -> str:
    return "%2E" if match[0] == "." else quote(match[0])


def _ctm_line(identifier: str, span: Span) -> str:
    name = re.sub(r"[\s%]", _escaped, identifier)
    return f"{name} 1 {span.start:.3f} {span.end - span.start:.3f} {span.label.replace(' ', '_')}\n"


def _textgrid(times: Times) -> str:
    word, end = times.word, times.phones[-1].end
    words = [span for span in (Span(0, word.start, ""), word, Span(word.end, end, "")) if span.end > span.start]
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {end}\ntiers? <exists>\n'
    return f"{head}size = 2\nitem []:\n{_tier(1, 'words', words)}{_tier(2, 'phones', times.phones)}"


def _tier(number: int, name: str, spans: Sequence[Span]) -> str:
    lines = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {spans[-1].end}"]
    lines.append(f"intervals: size = {len(spans)}")
    for count, (start, end, label) in enumerate(spans, 1):
        text = label.replace('"', '""')
        lines += [f"intervals [{count}]:", f"    xmin = {start}", f"    xmax = {end}", f'    text = "{text}"']
    return f"    item [{number}]:\n" + "".join(f"        {line}\n" for line in lines)
