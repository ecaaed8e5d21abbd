"""A studio's folder, and all that the page can do with it but for the microphone."""

import logging
import secrets
import threading
from hashlib import sha256
from pathlib import Path
from typing import Any

from phonetrack import progress
from phonetrack.errors import InputError
from phonetrack.outputs import new_file, require_unused, require_writable
from phonetrack.storage import Format
from recipes.live.mqtt import Publisher
from recipes.live.system import System
from recipes.studio.home import SAYABLE, TEMPLATES, Home
from recipes.studio.systems import Systems
from recipes.studio.takes import Takes

FORMAT = Format("studio", 1)
SWITCHES = ("learn", "speak")
WANTED_TAKES, WEAK = 2, 0.75
CHANGE_AFTER = 5  # takes, with which a word that is still weak had better be changed
MOST_ADVICE = 4

log = logging.getLogger("phonetrack")


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "studio.json"
        self._settings: dict[str, Any] = {"broker": "", "wanted": {}, **dict.fromkeys(SWITCHES, False)}
        if self._path.exists():
            self._settings |= FORMAT.read_json(self._path)
        else:
            require_unused(folder)
            require_writable(folder)
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._save()
        self.token = self._secret("token") or self._keep_secret("token", secrets.token_urlsafe(24))
        self.takes, self.systems = Takes(folder), Systems(folder)
        self.lock = threading.RLock()  # held by whatever changes the folder
        self.generation = 0  # goes up whenever the current system changes
        self._enrolling, self._outcome = False, ""

    @property
    def home(self) -> Home:
        return Home(self.folder)

    @property
    def learning(self) -> bool:
        return bool(self._settings["learn"])

    @property
    def publisher(self) -> Publisher | None:
        return Publisher(self._settings["broker"], self._secret("mqtt-password")) if self._settings["broker"] else None

    def state(self) -> dict[str, Any]:
        """All that the page shows."""
        home, review = self.home, self.systems.review()
        warnings, step = home.warnings(), progress.under_way() if self._enrolling else None
        return {
            "templates": list(TEMPLATES),
            "editable": home.devices is not None,
            "devices": [
                {"name": name, "actions": own, "guarded": name in home.guarded}
                for name, own in (home.devices or {}).items()
            ],
            "commands": [{"name": name, "word": word} for name, word in home.commands.items()],
            "words": [
                {
                    "word": word,
                    "warning": warnings.get(word, ""),
                    "takes": self.takes.of(word),
                    "wanted": self._wanted(word),
                }
                for word in home.words
            ],
            "enrolling": self._enrolling,
            "progress": step and step[1],
            "outcome": self._outcome,
            "review": review,
            "advice": self._advice(home, review),
            "ready": self.systems.current.exists(),
            "earlier": self.systems.earlier.exists(),
            **{name: self._settings[name] for name in ("broker", *SWITCHES)},
        }

    def next_word(self, last: str = "") -> str:
        """One of those with the fewest takes that still want some, or nothing. Each round has another order."""
        counts = {word: len(self.takes.of(word)) for word in self.home.words if SAYABLE.fullmatch(word)}
        lacking = [word for word, count in counts.items() if count < self._wanted(word)]
        return min(
            lacking,
            key=lambda word: (word == last, counts[word], sha256(f"{counts[word]}{word}".encode()).digest()),
            default="",
        )

    def want_more(self, word: str, count: int) -> None:
        self._settings["wanted"][word] = len(self.takes.of(word)) + min(max(count, 0), 10)
        self._save()

    def switch(self, name: str, on: bool) -> None:
        if name in SWITCHES:
            self._settings[name] = on
            self._save()

    def connect(self, address: str, password: str) -> None:
        """Use this broker if it can be reached. An empty address means none."""
        publisher = Publisher(address.strip(), password) if address.strip() else None
        if publisher:
            publisher.announce(self._goals())
        self._keep_secret("mqtt-password", publisher.password if publisher else "")
        self._settings["broker"] = publisher.address if publisher else ""
        self._save()

    def start_enrolling(self) -> None:
        with self.lock:
            if not self._enrolling:
                self._enrolling, self._outcome = True, ""
                threading.Thread(target=self._enrol, daemon=True).start()

    def go_back(self) -> None:
        if not self._enrolling:
            self.systems.go_back()
            self.generation, self._outcome = self.generation + 1, "The other system is now in use."

    def _enrol(self) -> None:
        try:
            better = self.systems.enrol(self.home, self.takes)
            self.generation += better
            outcome = "Your system is ready." if better else "The new system was worse, so the earlier one is kept."
            self._outcome = outcome
            if better and (publisher := self.publisher):
                publisher.announce(self._goals())
        except (InputError, OSError) as error:
            self._outcome = f"{self._outcome} {error}".strip()
        except Exception:
            log.exception("Enrolling failed.")
            self._outcome = "Enrolling failed. Your recordings and any earlier system are unharmed."
        finally:
            self._enrolling = False

    def _advice(self, home: Home, review: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """For the weakest words: two more takes, or if there are many already, another word."""
        names, advice = {word: name for name, word in home.commands.items()}, []
        for row in [it for it in review if it["right"] < WEAK * it["takes"] and it["word"] in home.words][:MOST_ADVICE]:
            change = row["takes"] >= CHANGE_AFTER and row["word"] in names
            advice.append(
                {"word": row["word"], "name": names.get(row["word"]), "instead": home.spare_word() if change else ""}
            )
        return advice

    def _goals(self) -> tuple[tuple[str, ...], ...]:
        return System.load(self.systems.current).domain.ontology.goals if self.systems.current.exists() else ()

    def _wanted(self, word: str) -> int:
        return max(self._settings["wanted"].get(word, 0), WANTED_TAKES)

    def _save(self) -> None:
        FORMAT.write_json(self._path, self._settings)

    def _secret(self, name: str) -> str:
        path = self.folder / f".{name}"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def _keep_secret(self, name: str, secret: str) -> str:
        with new_file(self.folder / f".{name}") as draft:
            draft.touch(0o600)
            draft.write_text(secret, encoding="utf-8")
        return secret
