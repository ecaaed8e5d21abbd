"""Word and phone times as CTM files and Praat TextGrids."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from acoustics.decoding.times import Span, Times
from phonetrack.file_names import FileNames
from phonetrack.outputs import new_folder


def write_times(folder: Path, recordings: Iterable[Times]) -> int:
    """Fill a new folder with `phones.ctm`, `words.ctm` and `textgrids/<id>.TextGrid`. Returns how many."""
    phones, words, files, folders = {}, {}, FileNames(), set()
    with new_folder(folder) as draft:
        for times in recordings:
            name = re.sub(r"^;|[\s%]", lambda found: quote(found[0]), times.id)  # a CTM's comments begin with ;;
            phones[name], words[name] = _ctm_lines(name, times.phones), _ctm_lines(name, [times.word])
            path = draft / "textgrids" / files.path_for(times.id, ".TextGrid")
            if path.parent not in folders:
                path.parent.mkdir(parents=True, exist_ok=True)
                folders.add(path.parent)
            path.write_text(_textgrid(times), encoding="utf-8")
        for file, lines in (("phones.ctm", phones), ("words.ctm", words)):  # sclite needs ids in byte order
            (draft / file).write_text("".join(lines[name] for name in sorted(lines)), encoding="utf-8", newline="\n")
    return len(words)


def _ctm_lines(name: str, spans: Sequence[Span]) -> str:
    return "".join(f"{name} 1 {start:.3f} {end - start:.3f} {label.replace(' ', '_')}\n" for start, end, label in spans)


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
