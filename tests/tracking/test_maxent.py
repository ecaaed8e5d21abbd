import numpy as np
import pytest
from scipy.optimize import check_grad

from tests.bus_calls import act, random_calls, turn, write_calls
from tracking.calls.files import read_calls
from tracking.trackers.log_linear import Choices, fit_sparse
from tracking.trackers.maxent.features import AT, PAPER, RECENCY, UNGROUNDED, History, columns
from tracking.trackers.maxent.tracker import MaxEntTracker
from tracking.trackers.partition import PartitionTracker
from tracking.trackers.prior import Prior
from tracking.trackers.settings import MaxEntSettings, PartitionSettings


def test_appendix_a_on_a_worked_example(tmp_path):
    c, b = act("inform", route="61c"), act("inform", route="61b")
    turns = [
        turn([act("request", route=None)], [(b, 0.55), (c, 0.3)]),
        turn([act("expl-conf", route="61b")], [(act("negate"), 0.6), (c, 0.3), (act("affirm"), 0.1)]),
        turn([act("impl-conf", route="61c"), act("canthelp.uncovered_route", route="61b")], [(act("bye"), 1)]),
    ]
    (dialogue,) = read_calls(write_calls(tmp_path / "a.sessions", [turns])).dialogues
    partition = PartitionTracker(PartitionSettings(), Prior({"route": {"61c": 1, "28x": 3}}))
    history = History(dialogue.context, partition)
    values, rows = [history.after(each)["route"] for each in dialogue.turns][-1]
    beliefs = partition.track([dialogue])[0][-1].slots["route"]

    def named(row):
        return {
            (name, i): row[AT[name] + i] for name, width in PAPER.items() for i in range(width) if row[AT[name] + i]
        }

    assert values == ["", "61b", "61c"]
    assert named(rows[0]) == {("bias", 0): 1, ("bias_none", 0): 1}
    ones = [("inform", 5), ("affirm", 1), ("negate", 6), ("max_score", 5), ("prior", 0), ("canthelp", 0), ("bias", 0)]
    assert named(rows[1]) == pytest.approx(
        dict.fromkeys(ones, 1) | {("acc_score", 0): 0.05, ("pbm_score", 0): beliefs["61b"]}, abs=1e-6
    )
    ones = [("impl_affirm", 0), ("max_score", 3), ("prior", 7), ("bias", 0)]
    assert named(rows[2]) == pytest.approx(
        dict.fromkeys(ones, 1) | {("inform", 3): 2, ("acc_score", 0): 0.6, ("pbm_score", 0): beliefs["61c"]}
    )


@pytest.fixture
def choices():
    rng = np.random.default_rng(0)
    features, sizes = rng.normal(size=(900, 4)), np.tile([2, 3, 4], 100)
    scores = np.split(features @ [2, -1, 0, 0] + rng.gumbel(size=900), np.cumsum(sizes)[:-1])
    return Choices(features, sizes, np.concatenate([each >= each.max() - 0.2 for each in scores]))


def test_the_loss_is_that_of_all_right_values_together(choices):
    assert Choices(np.eye(3), np.array([3]), np.array([True, False, True])).loss(np.log([1, 2, 5]))[0] == pytest.approx(
        -np.log(6 / 8)
    )
    assert check_grad(lambda w: choices.loss(w)[0], lambda w: choices.loss(w)[1], np.ones(4)) < 1e-3


def test_l1_weights_meet_the_conditions_for_an_optimum(choices):
    weights = fit_sparse(choices, np.zeros(4), np.array([3, 10, 30, np.inf]), 0)
    gradient = choices.loss(weights)[1]
    assert weights[2:].tolist() == [0, 0]
    assert gradient[:2] == pytest.approx([-3, 10], abs=0.02)
    assert abs(gradient[2]) < 30


def test_two_steps_leave_the_first_steps_weights_alone(tmp_path, monkeypatch):
    dialogues = read_calls(write_calls(tmp_path / "a.sessions", random_calls(80, 0))).dialogues
    steps = []
    monkeypatch.setattr(
        "tracking.trackers.maxent.tracker.fit_sparse", lambda *given: steps.append(fit_sparse(*given)) or steps[-1]
    )
    MaxEntTracker.trained(
        dialogues, MaxEntSettings(features=["paper"], two_step=True, penalty=0.1), PartitionSettings()
    )
    (first, second), early = (each.reshape(-1, len(columns([]))) for each in steps), columns(UNGROUNDED)
    assert (first[:, early] == second[:, early]).all()
    assert (first[:, early].any(), first[:, ~early].any(), second[:, ~early].any()) == (True, False, True)
    assert not second[:, columns(RECENCY)].any()
