"""How many bytes each stage needs, judged from what `prepare` found. The figures err on the high side."""

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.decoding.folds import FOLDS
from acoustics.frontend.extract import feature_bytes
from acoustics.frontend.settings import WIDEBAND
from acoustics.pooling import FRAMES_A_STEP
from acoustics.training.conversion import new_network
from recipes.stages.run import Run

LABEL_BYTES, DIALOGUE_BYTES = 320, 4000
WORD_SECONDS = 1.5  # the cache leaves out the silence around a word
TRAINING_COPIES = 10  # of a network: two checkpoints with their optimisers' states, and the model
ALIGNMENT_COPIES = 5  # as shards, and in those checkpoints


def features(run: Run) -> float:
    seconds, recordings = _corpus(run)
    rows = recordings * len(run.recipe.perturb.rates)
    return feature_bytes(seconds, run.recipe.features, run.recipe.perturb) + rows * LABEL_BYTES


def alignments(run: Run) -> float:
    seconds, recordings = _corpus(run)
    return FOLDS * (2 * seconds / FRAME_SECONDS + 64 * recordings)


def training(run: Run) -> float:
    return FOLDS * TRAINING_COPIES * _network(run) + ALIGNMENT_COPIES * alignments(run)


def adaptation(run: Run) -> float:
    """Each speaker has two networks a fold, which are stored as parts and then in the model."""
    return 2 * (len(run.targets) + 1) * 2 * FOLDS * _network(run)


def hearings(run: Run) -> float:
    seconds, recordings = _corpus(run)
    rows = recordings * len(run.recipe.perturb.rates) * len(run.targets) / run.summary("prepare")["corpus"]["speakers"]
    steps = min(seconds / recordings, WORD_SECONDS) / FRAME_SECONDS / FRAMES_A_STEP
    return rows * (4 * (len(run.lexicon.words) + steps * len(run.lexicon.phones)) + LABEL_BYTES)


def dialogues(run: Run) -> float:
    own = run.recipe.simulate
    return (
        own.vocabularies
        * (own.dialogues + own.extra_dialogues + (own.test_dialogues or own.dialogues))
        * DIALOGUE_BYTES
    )


def _corpus(run: Run) -> tuple[float, int]:
    corpus = run.summary("prepare")["corpus"]
    return 3600 * corpus["hours"], corpus["recordings"]


def _network(run: Run) -> int:
    settings = run.recipe.updated({"features": {"sample_rate": WIDEBAND}})
    return sum(each.nbytes for each in new_network(settings, run.lexicon.states).parameters())
