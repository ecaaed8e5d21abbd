"""Commands that make one person's system, and that let them talk to it."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from phonetrack.errors import InputError
from phonetrack.outputs import save_or_rescue
from recipes.cli.options import (
    DEFAULT_WORDS,
    EVERYTHING,
    THIS_MACHINE,
    Changes,
    Machine,
    Modules,
    Reading,
    Words,
    import_modules,
    require_new_folder,
)
from tracking.policies import PATIENCE

if TYPE_CHECKING:
    from recipes.live.controller import Reply
    from recipes.live.mqtt import Publisher

log = logging.getLogger("phonetrack")
Positive = Annotated[float, Parameter(validator=validators.Number(gt=0))]


def enrol(
    corpus: Path,
    /,
    *,
    out: Path,
    ontology: Path | None = None,
    model: str | None = None,
    changes: Changes = (),
    modules: Modules = (),
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> None:
    """Make a system for `talk` from a speaker's recordings.

    Parameters
    ----------
    corpus
        Their takes of the commands, and of "yes" and "no". If these have a split, only the training takes are used.
    out
        A new folder.
    ontology
        Their devices and command words. Without it, a bundled home, with the words that they say most clearly.
    model
        The base model to adapt: a folder, or `english`, which is the default for words in CMUdict's phones.
        With `none`, or with a setting that only training has, a recogniser is trained on this speaker alone.
    """
    from acoustics import english
    from acoustics.corpora.corpus import check_listing
    from acoustics.lexicon import lexicon_for
    from acoustics.recognition.model import Model
    from acoustics.vocabulary import extended_lexicon
    from phonetrack.settings import assignments
    from recipes.live import enrolment
    from recipes.report.tables import Table
    from recipes.report.terminal import print_table
    from tracking.ontology import NO, YES
    from tracking.ontology_files import read_ontology

    require_new_folder(out, corpus)
    import_modules(modules)
    home, listing, settings = (
        read_ontology(ontology) if ontology else None,
        reading.listing(corpus),
        assignments(changes),
    )
    sources = ({*listing.words, *(home.words if home else ()), YES, NO}, words.lexicon, words.extra_words)
    if model is None and enrolment.english_suits(lexicon_for(*sources), settings):
        model = english.NAME
    base = None if model in (None, "none") else Model.load(str(model))

    def rescue(trained: Model) -> None:
        save_or_rescue(trained.save, out / "model")
        log.warning("The system is unfinished. Its recogniser is saved in %s, for use as --model.", out / "model")

    with machine.working():
        checked = check_listing(listing, extended_lexicon(base.lexicon, *sources) if base else lexicon_for(*sources))
        system, notes = enrolment.enrol(checked, home, base, settings, rescue)
    save_or_rescue(system.save, out)
    rows = [[*pair, word] for pair, word in zip(system.domain.ontology.pairs, system.domain.commands, strict=True)]
    print_table(Table("The commands", ["Slot", "Value", "Say"], rows))
    print(*notes, sep="\n")
    log.info("Talk to it with: phonetrack talk %s", out)


def talk(
    system: Path,
    /,
    *audio: Path,
    speaker: str | None = None,
    patience: Positive = PATIENCE,
    policy: str = "informed",
    pause: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=30))] = 1.2,
    microphone: str | None = None,
    stream: Path | None = None,
    mqtt: str | None = None,
) -> None:
    """Hold dialogues, and print each decided command as a line of JSON.

    Parameters
    ----------
    system
        A folder that `enrol` wrote.
    audio
        The answers in order, one a file. Without any, the microphone listens until Ctrl-C.
    speaker
        Who is speaking, if several were enrolled.
    patience
        How many turns are worth spending to avoid one wrong action.
    policy
        `informed`, `thresholds`, or your own `module:Class`.
    pause
        The seconds of quiet that end a word at the microphone.
    microphone
        Its name or number, if not the system's default.
    stream
        One long recording, which is heard as the microphone would hear it.
    mqtt
        Also publish each command to this broker, as in mqtt://localhost. The variable PHONETRACK_MQTT_PASSWORD can
        hold its password.
    """
    from acoustics.audio import read_audio, read_blocks
    from recipes.live.controller import Controller
    from recipes.live.listener import Event, Listener
    from recipes.live.microphone import listen

    if sum(map(bool, (audio, stream, microphone))) > 1:
        raise InputError("Give one source of sound: audio files, --stream or --microphone.")
    files = list(map(read_audio, audio))  # a bad one is refused before any command goes out
    controller = Controller(system, speaker, patience=patience, policy=policy)
    publisher = _publisher(mqtt, controller.domain.ontology.goals) if mqtt else None

    def events() -> Iterator[Event]:
        yield from (Event("reply", controller.hear(*each)) for each in files)
        if not files:
            listener = Listener(controller, pause)
            for block in read_blocks(stream) if stream else listen(microphone):
                yield from listener.push(*block)
            yield from listener.finish()

    log.info("%s", controller.question)
    with suppress(KeyboardInterrupt):
        for event in events():
            if event.kind == "dead":
                log.warning("There is no signal at all. Is the microphone muted, or switched off?")
            elif event.kind == "alive":
                log.warning("There is a signal again.")
            else:
                if event.kind == "reply":
                    _announce(event.reply, controller.speaker, publisher)
                log.info("%s", controller.question)


def _publisher(url: str, goals: Sequence[Sequence[str]]) -> Publisher:
    from recipes.live.mqtt import Publisher

    publisher = Publisher(url)
    publisher.announce(goals)
    return publisher


def _announce(reply: Reply, speaker: str, publisher: Publisher | None) -> None:
    if reply.belief:
        best = [(slot, *max(own.items(), key=lambda item: item[1])) for slot, own in reply.belief.slots.items()]
        log.info(
            "  Heard '%s'. %s", reply.heard, ", ".join(f"{slot}: {value} {share:.0%}" for slot, value, share in best)
        )
    elif reply.heard:
        log.info("  Heard '%s'.%s", reply.heard, " I have done nothing." * reply.cancelled)
    else:
        log.info("  That was no command.")
    if reply.gave_up:
        log.warning("  I cannot tell what you want, and have done nothing.")
    if reply.command:
        print(json.dumps(reply.message(speaker), ensure_ascii=False), flush=True)
        try:
            if publisher:
                publisher.publish(reply.command, reply.message(speaker))
        except InputError as error:
            log.warning("  The command was NOT delivered, and will not be sent later. %s", error)


def studio(
    folder: Path,
    /,
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 8750,
    no_browser: Annotated[bool, Parameter(show_default=False)] = False,
) -> None:
    """Describe a home, record its words, enrol and talk, all in the browser.

    Parameters
    ----------
    folder
        A new or empty folder, or one that the studio has used before.
    port
        On this computer. 0 takes any that is free.
    no_browser
        Only print the address.
    """
    from recipes.studio.server import serve

    serve(folder, port, open_browser=not no_browser)
