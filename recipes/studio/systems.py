"""Enrolling from the studio's takes, and keeping the earlier system unless the new one is no worse."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from acoustics.cache import Cache
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import Listing
from acoustics.recognition.model import Model
from phonetrack.errors import InputError, some_of
from recipes.live.system import System
from recipes.studio.home import Home
from recipes.studio.takes import Takes
from tracking.ontology_files import read_ontology

CURRENT, EARLIER, NEW = "system", "earlier-system", ".new-system"


class Systems:
    def __init__(self, folder: Path) -> None:
        self.current, self.earlier, self._new = (folder / name for name in (CURRENT, EARLIER, NEW))
        if not self.current.exists() and self._new.exists():  # a swap was interrupted
            self._new.rename(self.current)

    def enrol(self, home: Home, takes: Takes) -> bool:
        """Return whether the new system is now the current one."""
        from acoustics.corpora.corpus import check_listing  # these load torch
        from acoustics.recognition.corpus_training import held_out_cache
        from recipes.live.enrolment import enrol

        if unrecorded := [word for word in home.words if not takes.of(word)]:
            raise InputError(f"First record these words: {some_of(unrecorded, 20)}.")
        if not home.devices and home.devices is not None:
            raise InputError("First add a device to your home.")
        ontology, lexicon = read_ontology(home.path), home.lexicon()
        wanted = set(map(lexicon.spelling, home.words))
        entries = [it for it in list_corpus(takes.corpus).entries if lexicon.spelling(it.word) in wanted]
        corpus = check_listing(Listing(entries), lexicon)
        new, _ = enrol(corpus, ontology, Model.load("english"))
        if self.current.exists() and _same_home(old := System.load(self.current), new):
            before, after = (_right(cache) for cache in (held_out_cache(old.model, corpus), new.cache))
            if is_worse(before, after):
                return False
        shutil.rmtree(self._new, ignore_errors=True)
        new.save(self._new)
        if self.current.exists():
            shutil.rmtree(self.earlier, ignore_errors=True)
            self.current.rename(self.earlier)
        self._new.rename(self.current)
        return True

    def go_back(self) -> None:
        """Swap the current system and the earlier one."""
        if self.earlier.exists():
            self.earlier.rename(self._new)
            self.current.rename(self.earlier)
            self._new.rename(self.current)

    def review(self) -> list[dict[str, Any]]:
        """For each word, the weakest first: its held-out takes, and what they were mistaken for."""
        if not self.current.exists():
            return []
        cache = Cache.read(self.current / "posteriors.h5")
        heard, words, rows = cache.scores.argmax(axis=1), cache.lexicon.words, []
        for number in np.unique(cache.word).tolist():
            own = Counter(words[each] for each in heard[cache.word == number])
            takes, right = own.total(), own.pop(words[number], 0)
            rows.append(
                {"word": words[number], "takes": takes, "right": right, "mistakes": [w for w, _ in own.most_common(2)]}
            )
        return sorted(rows, key=lambda row: row["right"] / row["takes"])


def is_worse(before: dict[str, bool], after: dict[str, bool]) -> bool:
    """By more than one standard deviation, on the takes that both were scored on.

    That much is allowed since the new system is judged by networks that had only half of the takes.
    """
    changes = [after[name] - before[name] for name in before.keys() & after.keys()]
    return bool(-sum(changes) > np.count_nonzero(changes) ** 0.5)


def _right(cache: Cache) -> dict[str, bool]:
    return dict(zip(cache.id, (cache.scores.argmax(axis=1) == cache.word).tolist(), strict=True))


def _same_home(old: System, new: System) -> bool:
    return (old.domain, old.safeguards) == (new.domain, new.safeguards)
