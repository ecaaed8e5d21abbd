"""DSTC1 calls, against figures worked out by hand."""

import json

import pytest

from tests.bus_calls import act, random_calls, turn, write_calls

A, B = act("inform", route="61a"), act("inform", route="61b")
FIVE, FIVE_PM = act("inform", time_hour=5), act("inform", time_ampm="pm", time_hour="5")
WORKED = [
    turn([act("request", route=None)], [(A, 0.3), (B, 0.6)], [(A, False), (B, True)]),
    turn([act("example", route="28x")], [(FIVE, 0.5), (FIVE_PM, 0.500001)], [(FIVE, True), (FIVE_PM, True), (B, None)]),
    turn(
        [act("request", from_neighborhood=None)], [(A, 0.8)], [(A, True)], restart=True, batch=[(act("x", date=1), -9)]
    ),
]


def scored(cli, tracker, calls, folder):
    beliefs, table = folder / "beliefs.json", folder / "scores.csv"
    if tracker:
        assert cli("tracker", "run", tracker, calls, "--out", beliefs)[0] == 0
    status, _, err = cli("tracker", "score", beliefs, calls, "--csv", table)
    assert status == 0, err
    rows = [line.split(",") for line in table.read_text().splitlines()]
    return {
        (slot, int(schedule[-1]), metric): (int(n), json.loads(v.replace("None", "null")))
        for slot, schedule, metric, n, v in rows
    }


def test_top_on_a_worked_call(cli, tmp_path):
    """It believes 61a at 0.3 twice, where none leads with 0.7; then, after the restart, 61a at 0.8."""
    figures = scored(cli, "top", write_calls(tmp_path / "train2.sessions", [WORKED]), tmp_path)
    assert figures["route", 1, "accuracy"] == pytest.approx((3, 1 / 3))
    assert figures["route", 2, "mrr"] == pytest.approx((3, 1 / 3))  # an example counts as a mention
    assert figures["route", 3, "l2"] == pytest.approx((2, 2**0.5 * 1.2 / 2))
    assert figures["time", 3, "accuracy"] == (1, 0)  # none wins the tie at 0.5
    assert figures["time", 3, "mrr"] == figures["time", 3, "avgp"] == (1, 0.5)
    assert figures["all", 3, "accuracy"] == pytest.approx((3, 1 / 3))
    assert figures["joint", 3, "avgp"] == pytest.approx((2, 0.4))
    assert figures["date", 2, "accuracy"] == figures["from.neighborhood", 2, "accuracy"] == (1, 1)
    assert figures["from.desc", 2, "accuracy"] == (0, None)
    assert figures["route", 1, "roc.v1_ca05"] == pytest.approx((3, 1 / 3))
    assert figures["route", 1, "roc.v2_ca05"] == (3, 1)
    written = json.loads((tmp_path / "beliefs.json").read_text())["sessions"][0]["turns"][1]
    assert written["joint"]["hyps"] == [{"slots": {"route": "61a", "time.hour": "5"}, "score": 0.4}]


def test_several_values_are_right_at_once_and_train3_counts_a_neighbourhood_as_a_description(cli, tmp_path):
    def hyps(*pairs):
        return {"hyps": [{"slots": slots, "score": score} for slots, score in pairs]}

    time = hyps(({"time.hour": 6}, 0.8), ({"time.hour": 5, "time.ampm": "pm"}, 0.7), ({"time.hour": "5"}, 0.5))
    joint = hyps(({"route": "61b"}, 0.5), ({"route": "61b", "time.hour": 5}, 0.3))
    sessions = [{"session-id": "train3.half2-0", "turns": [{}, {"time": time, "joint": joint}, {}]}]
    (tmp_path / "beliefs.json").write_text(json.dumps({"sessions": sessions}))
    figures = scored(cli, None, write_calls(tmp_path / "train3.half2.sessions", [WORKED]), tmp_path)
    assert [figures["time", 3, name][1] for name in ("mrr", "avgp", "l2")] == pytest.approx([0.5, 0.35, 2**0.5 * 0.4])
    assert figures["joint", 3, "mrr"] == (2, 0.25)
    assert (figures["from.desc", 2, "accuracy"][0], figures["from.neighborhood", 2, "accuracy"][0]) == (1, 0)


@pytest.mark.parametrize("kind", ["maxent", "partition", "combined", "lstm", "best"])
def test_trained_trackers_learn_what_top_cannot(cli, tmp_path, kind):
    train, test = (write_calls(tmp_path / f"{n}.sessions", random_calls(200, seed)) for seed, n in enumerate("ab"))
    assert cli("tracker", "train", kind, train, "--out", tmp_path / "tracker", "--set", "seeds=1")[0] == 0
    figures = scored(cli, tmp_path / "tracker", test, tmp_path)
    assert figures["route", 3, "accuracy"][1] > 0.9
    if kind != "partition":  # which cannot learn that a time heard at 0.3 is always right
        assert figures["joint", 3, "accuracy"][1] > 0.9


def test_the_five_entries_as_a_recipe(cli, tmp_path):
    train, test = (write_calls(tmp_path / f"{n}.sessions", random_calls(120, seed)) for seed, n in enumerate("ab"))
    command = ["run", "lee", "--out", tmp_path / "run", "--set", f"calls.train_a={train}"]
    assert "needs two list files" in cli(*command)[2]
    assert "training calls too" in cli(*command, "--set", f"calls.test_list={train}")[2]
    assert "entry4" in cli(*command, "--set", f"calls.test_list={test}")[1]
    entries = json.loads((tmp_path / "run/report/results.json").read_text())["entries"]
    assert list(entries) == [*(f"entry{n}" for n in range(1, 6)), "DM_ALL", "DM_COND", "PBM"]
    stored = scored(cli, tmp_path / "run/track/entry3", test, tmp_path)
    assert stored["all", 3, "accuracy"][1] == entries["entry3"]["all"]["schedule 3"]["accuracy"]
    assert "track: up to date" in cli(*command, "--set", f"calls.test_list={test}")[2]
