"""The report's tables as text cells, shared by the terminal and the page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

TITLES = {
    "unseen": "State tracking: trained in domain A, tested in domain B",
    "few_seen": "State tracking: trained in A and a little of B, tested in B",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def span(interval: Sequence[float]) -> str:
    return " to ".join(map(percent, interval))


def recognition_table(results: dict[str, Any]) -> Table:
    """With a protocol it leads with the words that are tested, and gives the error among all words beside that."""

    def named(own: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
        groups = [(f"{name} group", figures) for name, figures in own["groups"].items()]
        words = [(f"{name} words", each) for name, each in own.get("words", {}).items() if "unheard" in own["words"]]
        return [*own["recognition"].items(), *groups, *words, ("all", own["overall"])]

    leading, rows = results.get("tested_words", results), []
    beside = leading is not results
    for (name, figures), (_, of_all) in zip(named(leading), named(results), strict=True):
        adapted = results.get("adaptation", {}).get(name, {})
        change = (
            f"{percent(adapted['before'])} → {percent(adapted['after'])}" if adapted.get("before") is not None else ""
        )
        rows.append(
            [
                name,
                f"{figures['errors']}/{figures['total']}",
                percent(figures["errors"] / figures["total"]),
                span(figures["error_interval"]),
                *[percent(of_all["errors"] / of_all["total"])] * beside,
                change + (" (base kept)" if adapted.get("kept_base") else ""),
            ]
        )
    header = ["Speaker", "Errors", "Word error %", "95% interval", *[f"Among all {results['among']}"] * beside]
    among = f"the {leading['among']} words tested" if beside else f"all {results['among']} words"
    return Table(f"Recognition of the test takes, among {among}", [*header, "Adapting: held-out accuracy %"], rows)


def homophones_note(results: dict[str, Any]) -> str:
    overall = results.get("tested_words", results)["overall"]
    count = overall["homophone_errors"]
    forgiven = f"Without them the word error is {percent((overall['errors'] - count) / overall['total'])}%."
    return f"A homophone counts as an error, and {count} errors are homophones. {forgiven}" if count else ""


def published_table(results: dict[str, Any]) -> Table:
    """The systems that were trained as this one was. For an imported cache that is not known, so it has all."""
    own, overall = results.get("trained_on"), results["tested_words"]["overall"]
    ours = f"{results['measured_on']}, among {results['tested_words']['among']} words"
    rows = [["This run", own or "", f"{100 * overall['errors'] / overall['total']:.2f}", ours]]
    rows += [
        [it["name"], it["trained_on"], f"{it['error']:.2f}", it["source"]]
        for it in results["published_recognition"]
        if own in (None, it["trained_on"])
    ]
    title = "Beside figures published for UASpeech's B2, among its 255 words"
    return Table(title, ["System", "Trained on", "Word error %", "Source"], rows)


def every_table(results: dict[str, Any]) -> dict[str, Table]:
    """Those of a run on recordings or a cache, by the names of their files."""
    tables = {"recognition": recognition_table(results)}
    if "tested_words" in results:
        tables["published"] = published_table(results)
    if "published_accuracy" in results:
        tables["users"] = users_table(results)
    for key in results["tracking"]:
        tables[key] = tracking_table(results, key)
        tables |= {f"{key}-gains": gain_table(results, key), f"{key}-speakers": speakers_table(results, key)}
    if "control" in results:
        tables |= {"control": control_table(results), "control-equal-terms": equal_terms_table(results)}
    return tables


def users_table(results: dict[str, Any]) -> Table:
    low, high = results["published_accuracy"]
    rows = [
        [
            name,
            percent(1 - it["errors"] / it["total"]),
            span([1 - end for end in it["error_interval"][::-1]]),
            span([low, high]),
        ]
        for name, it in results["recognition"].items()
        if name in results["dialogues"].get("users", [name])
    ]
    return Table("The simulated users", ["Speaker", "Word accuracy %", "95% interval", "The paper's users"], rows)


def slot_names(results: dict[str, Any]) -> list[str]:
    return list(results["dialogues"]["vocabularies"][0]["values"])


def _accuracy_header(slots: Sequence[str]) -> list[str]:
    return ["Joint", "95% interval", *(slot.capitalize() for slot in slots), "Mean"]


def _accuracy_cells(figures: dict[str, Any]) -> list[str]:
    return [
        percent(figures["joint"]),
        span(figures["joint_interval"]),
        *map(percent, [*figures["slots"], figures["mean"]]),
    ]


def score_table(figures: dict[str, Any], slots: Sequence[str]) -> Table:
    rows = [[name, *_accuracy_cells(own)] for name, own in [*figures["speakers"].items(), ("all", figures)]]
    return Table("Tracking accuracy, %", ["Speaker", *_accuracy_header(slots)], rows)


def tracking_table(results: dict[str, Any], key: str) -> Table:
    compared = "published_accuracy" in results
    rows = []
    for name, figures in results["tracking"][key].items():
        paper = [percent(figures.get("published", {}).get(each)) for each in ("joint", "mean")]
        rows.append([name, *_accuracy_cells(figures), percent(figures["last_turn"]["joint"]), *paper * compared])
    header = [
        "Tracker",
        *_accuracy_header(slot_names(results)),
        "Last turn",
        *["Paper's joint", "Paper's mean"] * compared,
    ]
    return Table(f"{TITLES[key]} (accuracy, %)", header, rows)


def gain_table(results: dict[str, Any], key: str) -> Table:
    rows = [
        [
            name,
            gain["over"],
            percent(gain["joint"]),
            span(gain["joint_interval"]),
            percent(gain["mean"]),
            percent(gain["before_replay"]["joint"]),
            span(gain["before_replay"]["joint_interval"]),
        ]
        for name, figures in results["tracking"][key].items()
        if (gain := figures.get("gain"))
    ]
    return Table(
        "Gains on the same dialogues, in points",
        ["Tracker", "Over", "Joint", "95% interval", "Mean", "Joint before any replay", "95% interval"],
        rows,
    )


def speakers_table(results: dict[str, Any], key: str) -> Table:
    trackers = results["tracking"][key]
    speakers = list(next(iter(trackers.values()))["speakers"])

    def cell(own: dict[str, Any]) -> str:
        low, high = own["joint_interval"]
        return f"{percent(own['joint'])} ({100 * low:.0f}-{100 * high:.0f})"

    rows = [[name, *(cell(figures["speakers"][each]) for each in speakers)] for name, figures in trackers.items()]
    return Table("Joint accuracy by speaker, with 95% intervals", ["Tracker", *speakers], rows)


def control_table(results: dict[str, Any]) -> Table:
    rows = []
    for name, it in results["control"].items():
        intervals, turns = it["intervals"], "{:.1f} to {:.1f}".format(*it["intervals"]["turns"])
        cells = [percent(it["success"]), span(intervals["success"]), percent(it["wrong"]), f"{it['turns']:.2f}", turns]
        false = "" if it.get("false_commands") is None else f"{it['false_commands']:.1f}"
        rows.append([name, it["tracker"], *cells, f"{it['reward']:.1f}", false])
    header = ["System", "Tracker", "Success %", "95% interval", "Wrong action %", "Turns", "95% interval", "Reward"]
    return Table("Whole dialogues, on test takes and with other users", [*header, "False commands an hour"], rows)


def equal_terms_table(results: dict[str, Any]) -> Table:
    """Our system, and the best that each of the paper's reaches with any thresholds."""
    systems = results["control"]
    rows = [
        [
            name,
            "never" if (turns := it.get("turns_at_our_wrong", it["turns"])) is None else f"{turns:.2f}",
            percent(it.get("wrong_at_our_turns", it["wrong"])) or "never",
        ]
        for name, it in systems.items()
        if name == "best" or "turns_at_our_wrong" in it
    ]
    return Table("On equal terms", ["System", "Turns at our wrong actions", "Wrong actions at our turns, %"], rows)


def rebuilt_table(held_out: dict[str, Any]) -> Table:
    counts = {**held_out["by_length"], "all": (held_out["exact"], held_out["total"])}
    rows = [[length, f"{exact}/{total}", percent(exact / total)] for length, (exact, total) in counts.items() if total]
    return Table("Held-out words rebuilt exactly", ["Phones", "Words", "%"], rows)


def corpus_note(corpus: dict[str, Any]) -> str:
    left_out = f" Faults: {len(corpus['faults'])}." if corpus["faults"] else ""
    return (
        f"{corpus['recordings']} recordings ({corpus['hours']:.2f} h) of {corpus['takes']} takes, "
        f"{corpus['words']} words and {corpus['speakers']} speakers.{left_out}"
    )


def dialogue_note(dialogues: dict[str, Any]) -> str:
    if not (drawn := dialogues["vocabularies"]):
        return dialogues["skipped"]
    turns, replayed = (sum(each[name] for each in drawn) / len(drawn) for name in ("turns", "replayed"))
    oracle = " ValAcc is an oracle here: its estimates come from the sampled takes." * dialogues["oracle_accuracy"]
    return (
        f"{sum(each['dialogues'] for each in drawn)} simulated test dialogues over {drawn[0]['goals']} goals, "
        f"{turns:.1f} turns each. {percent(replayed)}% of turns replay a take.{oracle}"
    )
