"""From one person's recordings and an ontology to a system that they can talk to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

from lhotse import CutSet

from acoustics.audio import resampled
from acoustics.cache import Cache
from acoustics.corpora.corpus import Corpus
from acoustics.corpora.cuts import cut_samples
from acoustics.corpora.listing import TRAIN
from acoustics.frontend.filterbank import filterbank
from acoustics.frontend.voice import Voice
from acoustics.lexicon import Lexicon
from acoustics.pronunciations import cmu_phones
from acoustics.recognition import api
from acoustics.recognition.corpus_training import ADAPTING, as_corpus, held_out_cache
from acoustics.recognition.model import Model
from acoustics.word_choice import best_cached_words
from phonetrack.errors import InputError, some_of
from phonetrack.settings import merged
from recipes.live.system import System
from tracking.ontology import NO, YES, Domain, Ontology, Safeguards
from tracking.ontology_files import OntologyFile, bundled_ontologies
from tracking.settings import SimulateSettings
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.study import collected, collecting_policy
from tracking.trackers.interface import TrainingJob
from tracking.trackers.joint.tracker import Joint

DIALOGUES, TUNING = 200, SimulateSettings(tuning_dialogues=30)
# Takes of each word that are worth recording, with a base model and without. A weak word deserves two more.
WITH_BASE, ALONE, MORE_IF_WEAK = 2, 4, 2
WEAK = 0.75
FEWEST_FOR_A_VOICE = 8  # takes
# A network that has only one speaker's few takes to learn from cannot spare as many of them for hard conditions.
FROM_NOTHING = {"train": {"from_english": False, "disfluency": 0.1, "rooms": 0.1, "talk": 0.1}}


def enrol(
    recordings: Corpus | CutSet,
    ontology: OntologyFile | None = None,
    base: Model | None = None,
    changes: Mapping[str, Any] | None = None,
    rescue: Callable[[Model], None] = lambda model: None,
) -> tuple[System, list[str]]:
    """The system, and what its owner should know. Without an `ontology`, the largest bundled one that fits.

    If a step fails after the recogniser is trained, `rescue` is given that recogniser before the error is raised.
    """
    corpus = as_corpus(recordings, base)
    if ontology:
        spelling, (wake, cancel, guarded) = corpus.lexicon.spelling, ontology.safeguards
        safeguards = Safeguards(spelling(wake), spelling(cancel), guarded)
        ontology = OntologyFile(ontology.ontology, tuple(map(spelling, ontology.commands)), safeguards)
    labels = [cut.supervisions[0] for cut in corpus.require_usable().cuts if cut.supervisions[0].split == TRAIN]
    recorded, names = {each.text for each in labels}, {each.speaker for each in labels}
    wanted = dict.fromkeys([*(ontology.words if ontology else ()), YES, NO])
    _require_words(wanted, corpus, recorded, base is not None)
    spare = [word for word in corpus.lexicon.without_homophones([YES, NO, *sorted(recorded)]) if word not in (YES, NO)]
    goals = ontology.ontology if ontology else _fitting_ontology(len(spare))
    if base:
        model, reports = api.adapt(base.only_for(names), corpus, changes=changes)
    else:
        model, reports = api.train(corpus, changes=merged(FROM_NOTHING, changes or {})), []
    try:
        cache = held_out_cache(model, corpus)
        domain = Domain(goals, ontology.commands if ontology else _chosen_commands(goals, spare, cache), model.lexicon)
        speakers = [RecordedSpeaker(cache, domain, name, TRAIN) for name in cache.speakers]
        tracker = _trained_tracker(speakers)
    except BaseException:
        rescue(model)
        raise
    notes = [*map(str, reports), *(_advice(speaker, WITH_BASE if base else ALONE) for speaker in speakers)]
    return System(
        model, cache, domain, tracker, ontology.safeguards if ontology else Safeguards(), _voices(corpus, model)
    ), notes


def _voices(corpus: Corpus, model: Model) -> dict[str, Voice]:
    features, takes = model.settings.features, defaultdict(list)
    for cut in corpus.cuts:
        if cut.has_recording and cut.supervisions[0].split == TRAIN:
            samples = resampled(cut_samples(cut), cut.sampling_rate, features.sample_rate)
            takes[cut.supervisions[0].speaker].append(filterbank(samples, features.sample_rate, bins=features.bins))
    return {speaker: Voice.of(own) for speaker, own in takes.items() if len(own) >= FEWEST_FOR_A_VOICE}


def english_suits(lexicon: Lexicon, changes: Mapping[str, Any]) -> bool:
    """Whether the bundled model knows all of these phones, and adapting it can take all of these settings."""
    return changes.keys() <= ADAPTING and set(lexicon.phones[1:]) <= set(cmu_phones())


def _trained_tracker(speakers: list[RecordedSpeaker]) -> Joint:
    # Simulating needs a take of every word to speak, and another as its example.
    ready = [speaker for speaker in speakers if min(map(len, speaker.context.examples.values())) > 1]
    if not ready:
        return Joint()
    return Joint.train(TrainingJob(collected(ready, collecting_policy(ready, TUNING, [0]), DIALOGUES, [1])))


def _require_words(words: Collection[str], corpus: Corpus, recorded: Collection[str], has_base: bool) -> None:
    if unknown := [word for word in words if word not in corpus.lexicon.entries]:
        raise InputError(f"These commands have no pronunciation: {some_of(unknown, 30)}. Add them to the lexicon.")
    if not has_base and (missing := [word for word in words if word not in recorded]):
        raise InputError(f"These commands have no takes: {some_of(missing, 30)}. Record them, or give a base --model.")
    if alike := sorted(set(words) - set(corpus.lexicon.without_homophones(words))):
        raise InputError(
            f"Each of these sounds like another command: {some_of(alike)}. Choose others under [commands]."
        )


def _fitting_ontology(words: int) -> Ontology:
    for ontology in (ontologies := bundled_ontologies()):
        if len(ontology.pairs) <= words:
            return ontology
    raise InputError(
        f"Give an --ontology: the bundled ones need {len(ontologies[-1].pairs)} words besides '{YES}' and '{NO}'."
    )


def _chosen_commands(ontology: Ontology, spare: list[str], cache: Cache) -> tuple[str, ...]:
    """A value keeps its own name if that was recorded. The others get the words that are told apart best."""
    values = [cache.lexicon.spelling(value) for _, value in ontology.pairs]
    keep = [YES, NO, *(word for word in spare if word in values)]
    chosen = best_cached_words(cache, cache.speakers, len(values) + 2, keep, [YES, NO, *spare])
    others = (word for word in dict.fromkeys([*chosen, *spare]) if word not in keep)
    return tuple(value if value in keep else next(others) for value in values)


def _advice(speaker: RecordedSpeaker, enough: int) -> str:
    right = {word: [word == next(iter(each.heard)) for each in own] for word, own in speaker.context.examples.items()}
    lacking = {word: enough + MORE_IF_WEAK * (sum(own) < WEAK * len(own)) - len(own) for word, own in right.items()}
    words = sorted((word for word in lacking if lacking[word] > 0), key=lambda word: -lacking[word])
    marks = [mark for own in right.values() for mark in own]
    more = some_of((f"{word} ({lacking[word]})" for word in words), 40)
    advice = (
        f"{sum(lacking[word] for word in words)} more takes would help: {more}." if words else "That is enough takes."
    )
    if not marks:
        return f"{speaker.name}: the base trained on every take, so none shows how well it recognises. {advice}"
    figure = f"{sum(marks)} of {len(marks)} held-out takes of the commands are recognised"
    return f"{speaker.name}: {figure}, among those {len(right)} words. {advice}"
