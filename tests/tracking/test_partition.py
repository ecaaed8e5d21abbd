import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracking.dialogue import AFFIRM, CONFIRM, IMPLY, INFORM, NEGATE, Act, Context, Dialogue, Meaning, Turn
from tracking.ontology import Domain, Ontology
from tracking.trackers.partition import ANSWERING, INFORMING, PartitionTracker
from tracking.trackers.prior import Prior
from tracking.trackers.prior_adaptation import adapted
from tracking.trackers.settings import PartitionSettings

VALUES = "abcde"
CONTEXT = Context(Domain(Ontology(("x",), tuple((value,) for value in VALUES))))
PRIOR = Prior({"x": {"a": 6, "b": 2, "c": 1}})
PRIORS = np.array([6 / 9 * 9 / 11, 2 / 9 * 9 / 11, 1 / 9 * 9 / 11, 1 / 11, 1 / 11])
SLIP = 0.1


def heard(prompt, words):
    acts = {"yes": (Act(AFFIRM),), "no": (Act(NEGATE),), "": ()} | {v: (Act(INFORM, "x", v),) for v in VALUES}
    return Turn((prompt,), {}, tuple(Meaning(acts[word], share) for word, share in words.items()))


def enumerated(turns, change):
    """Bayes's rule over every goal and everything that the user can have said."""
    belief = PRIORS
    for confirmed, words in turns:
        right = np.array([value == confirmed for value in VALUES])
        chances = {v: INFORMING * np.where(np.array(list(VALUES)) == v, 1 - SLIP, SLIP / 4) for v in VALUES}
        if confirmed:
            chances |= {
                "yes": ANSWERING * np.where(right, 1 - SLIP, SLIP),
                "no": ANSWERING * np.where(right, SLIP, 1 - SLIP),
            }
        chances[""] = 1 - sum(chances.values())
        usual = (
            dict.fromkeys(VALUES, INFORMING / 5) | dict.fromkeys(("yes", "no"), ANSWERING / 2) | {"": chances[""][0]}
        )
        unlisted = (1 - sum(words.values())) / sum(usual[word] for word in chances.keys() - words.keys())
        likelihood = sum(chance * (words[w] / usual[w] if w in words else unlisted) for w, chance in chances.items())
        belief = ((1 - change) * belief + change * PRIORS) * likelihood
        yield (belief := belief / belief.sum())


@st.composite
def exchanges(draw):
    confirmed = draw(st.sampled_from(["", *VALUES]))
    words = draw(
        st.dictionaries(
            st.sampled_from([*VALUES, "", *["yes", "no"] * bool(confirmed)]), st.floats(0.01, 0.24), max_size=3
        )
    )
    return confirmed, words | {draw(st.sampled_from(VALUES)): 0.2}


@given(st.lists(exchanges(), min_size=1, max_size=6), st.sampled_from([0, 0.1]))
def test_without_a_cap_it_equals_exact_enumeration(turns, change):
    update = PartitionTracker(PartitionSettings(partitions=99, slip=SLIP), PRIOR, change).start(CONTEXT)
    for (confirmed, words), exact in zip(turns, enumerated(turns, change), strict=True):
        found = update(heard(Act(CONFIRM, "x", confirmed) if confirmed else Act("request", "x"), words)).slots["x"]
        assert found == pytest.approx({value: exact[VALUES.index(value)] for value in found})


@given(st.lists(exchanges(), min_size=1, max_size=6), st.integers(2, 4))
def test_a_cap_is_kept_and_loses_no_mass(turns, cap):
    update = PartitionTracker(PartitionSettings(partitions=cap), PRIOR).start(CONTEXT)
    for confirmed, words in turns:
        found = update(heard(Act(CONFIRM, "x", confirmed), words)).slots["x"]
        assert len(found) < cap
        assert 0 < sum(found.values()) <= 1


def test_an_implicit_confirmation_that_passes_counts_as_yes():
    def belief(word):
        return (
            PartitionTracker(PartitionSettings(), PRIOR)
            .start(CONTEXT)(heard(Act(IMPLY, "x", "b"), {word: 0.9}))
            .slots["x"]["b"]
        )

    assert belief("no") < PRIORS[1] < belief("")


def test_good_turing_on_a_worked_example():
    assert [PRIOR.smoothed("x", value, 5) for value in VALUES] == pytest.approx(PRIORS)
    assert PRIOR.without(Dialogue(CONTEXT, (heard(Act(""), {}),), ("c",))).share("x", "c") == 0


def test_the_prior_adapts_to_sure_beliefs_alone():
    sure, unsure = (
        Dialogue(CONTEXT, (heard(Act("request", "x"), {value: share}),) * 3)
        for value, share in (("e", 0.9), ("d", 0.2))
    )
    tracker = adapted(PartitionTracker(PartitionSettings(), PRIOR), [sure, sure, unsure], 0.95)
    assert tracker.prior.counts == {"x": {"a": 6, "b": 2, "c": 1, "e": 2}}
