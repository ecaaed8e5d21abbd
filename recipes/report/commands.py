"""One speaker's commands, for the terminal and as JSON."""

from typing import Any

from acoustics.evaluation.commands import Accuracy, Commands
from recipes.report.tables import Table, percent, span
from recipes.report.terminal import print_table

MOST_CONFUSIONS = 15


def commands_json(commands: Commands) -> dict[str, Any]:
    return commands._asdict() | {
        "overall": commands.overall._asdict(),
        "words": {word: accuracy._asdict() for word, accuracy in commands.words.items()},
        "confusions": [{"said": said, "heard": heard, "takes": takes} for said, heard, takes in commands.confusions],
        "pronunciations": {word: {"lexicon": a, "own": b} for word, (a, b) in commands.pronunciations.items()},
        "best_accuracy": commands.best_accuracy and commands.best_accuracy._asdict(),
    }


def print_commands(speaker: str, commands: Commands) -> None:
    rows = [
        [word, f"{each.correct:.3g}/{each.takes}", percent(each.correct / each.takes), span(each.interval)]
        for word, each in [*commands.words.items(), ("all", commands.overall)]
    ]
    title = f"Commands of {speaker} among all {commands.among} words, each take scored by a network that never saw it"
    print_table(Table(title, ["Word", "Takes right", "Accuracy %", "95% interval"], rows))
    if pairs := [[f"{said} → {heard}", f"{takes:.3g}"] for said, heard, takes in commands.confusions]:
        print_table(Table("Commonest confusions", ["Said → heard", "Takes"], pairs[:MOST_CONFUSIONS]))
    if own := [[word, " ".join(usual), " ".join(said)] for word, (usual, said) in commands.pronunciations.items()]:
        print_table(Table(f"Pronunciations learnt from the takes of {speaker}", ["Word", "Lexicon", "Said as"], own))
    if commands.left_out:
        print(f"{commands.left_out} takes are left out, since every network of the model trained on them.")
    print(
        f"Record more takes of: {', '.join(commands.need_takes)}."
        if commands.need_takes
        else "No word needs more takes."
    )
    print(f"The best {len(commands.best)} words: {', '.join(commands.best)}.")
    print(_expected(commands.best_accuracy))


def _expected(accuracy: Accuracy | None) -> str:
    if accuracy is None:
        return "With two takes of each word, the accuracy of such a set could be estimated too."
    figures = f"{percent(accuracy.correct / accuracy.takes)}% ({span(accuracy.interval)})"
    return (
        f"Sets chosen in this way from half of the takes got {figures} of the other half right, among their own words."
    )
