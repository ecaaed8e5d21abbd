"""The report's pictures."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

from acoustics.cache import Cache

WIDTH = 9.5  # inches
COMMANDS_A_BAND = 52
EXAMPLES = 6


def accuracy_by_command(cache: Cache, rows: np.ndarray) -> Figure:
    """Speakers by words, the hardest word first, wrapped into bands."""
    correct, total = np.zeros((2, len(cache.speakers), len(cache.lexicon.words)))
    np.add.at(total, (cache.speaker[rows], cache.word[rows]), 1)
    np.add.at(correct, (cache.speaker[rows], cache.word[rows]), cache.recognised(rows) == cache.word[rows])
    tested = np.flatnonzero(total.sum(axis=0))
    order = tested[np.argsort(correct.sum(axis=0)[tested] / total.sum(axis=0)[tested], kind="stable")]
    bands = np.array_split(order, -(-len(order) // COMMANDS_A_BAND))
    figure = Figure((WIDTH, len(bands) * (0.95 + 0.19 * len(cache.speakers))), layout="constrained")
    panels = figure.subplots(len(bands), squeeze=False)[:, 0]
    accuracy = 100 * np.ma.divide(correct, total)
    for axes, band in zip(panels, bands, strict=True):
        colours = colormaps["RdYlBu"].with_extremes(bad="0.85")
        image = axes.imshow(accuracy[:, band], cmap=colours, vmin=0, vmax=100, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(band)), [cache.lexicon.words[word] for word in band], rotation=90)
        axes.set_yticks(range(len(cache.speakers)), cache.speakers)
    figure.colorbar(image, ax=panels, label="accuracy, %", pad=0.01, aspect=10 * len(bands))
    return figure


def posteriorgrams(cache: Cache, rows: np.ndarray) -> Figure:
    """Test recordings spread evenly through the cache, each with the phones that take part."""
    chosen = np.unique(rows[((np.arange(EXAMPLES) * 1.15 + 0.1) * len(rows) / EXAMPLES).astype(int)])
    figure = Figure((WIDTH, 2.5 * -(-len(chosen) // 3)), layout="constrained")
    for number, row in enumerate(chosen, 1):
        axes = figure.add_subplot(-(-len(chosen) // 3), 3, number)
        steps = cache.posteriors(row)
        phones = np.argsort(-steps.max(axis=0), kind="stable")[:12]
        phones = phones[np.argsort(steps.argmax(axis=0)[phones], kind="stable")]
        extent = (0, len(steps) / 10, len(phones) - 0.5, -0.5)
        axes.imshow(
            steps[:, phones].T, cmap="Blues", vmin=0, vmax=1, aspect="auto", extent=extent, interpolation="none"
        )
        axes.set_yticks(range(len(phones)), [cache.lexicon.phones[phone] for phone in phones])
        said, heard = (cache.lexicon.words[word] for word in (cache.word[row], cache.scores[row].argmax()))
        axes.set(title=f"{cache.speakers[cache.speaker[row]]}: “{said}”, heard as “{heard}”", xlabel="seconds")
    return figure


def code_distances(domains: dict[str, dict[str, np.ndarray]]) -> Figure:
    """For each domain, the distances between its commands' codes: Figure 4 of Casanueva et al."""
    figure = Figure((WIDTH, 0.53 * WIDTH), layout="constrained")
    panels = figure.subplots(1, len(domains))
    distances = {name: pdist(list(codes.values()), "cosine") for name, codes in domains.items()}
    most = max(each.max() for each in distances.values())
    for axes, (name, codes) in zip(panels, domains.items(), strict=True):
        order = leaves_list(linkage(distances[name], "average", optimal_ordering=True))
        image = axes.imshow(squareform(distances[name])[np.ix_(order, order)], vmax=most, interpolation="none")
        words = np.array(list(codes))[order]
        axes.set_xticks(range(len(words)), words, rotation=90, size=7)
        axes.set_yticks(range(len(words)), words, size=7)
        axes.set_title(f"Domain {name}")
    figure.colorbar(image, ax=panels, label="cosine distance", pad=0.01, shrink=0.6)
    return figure


def training_curves(results: dict[str, Any]) -> Figure:
    trackers = {name: row for name, row in results["tracking"].get("unseen", {}).items() if "validation_loss" in row}
    figure = Figure((WIDTH, 3), layout="constrained")
    folds = results.get("training", [])
    panels = [figure.add_subplot(1, 2, number + 1) for number in range(bool(folds) + bool(trackers))]
    for fold, history in enumerate(folds):
        for key, name, style in (("training_loss", "training (augmented)", ":"), ("held_out_loss", "held out", "-")):
            losses = np.array([epoch[key] for epoch in history], float)
            panels[0].plot(np.arange(len(losses)) + 1, losses, f"C{fold}{style}", label=f"fold {fold + 1}, {name}")
        panels[0].set(title="Acoustic networks", ylabel="loss")
    for name, row in trackers.items():
        panels[-1].plot(np.arange(len(row["validation_loss"])) + 1, row["validation_loss"], label=name)
        panels[-1].set(title="Trackers", ylabel="validation loss")
    for axes in panels:
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(frameon=False)
    return figure


def success_against_turns(systems: dict[str, Any]) -> Figure:
    """Each system as it was set, with its intervals, and the best that its other settings reach."""
    figure = Figure((WIDTH, 4), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, key, title, sign in zip(
        panels, ("success", "wrong"), ("right commands", "wrong actions"), (1, -1), strict=True
    ):
        for number, (name, it) in enumerate(systems.items()):
            points = np.array(sorted((each["turns"], 100 * each[key]) for each in [*it["curve"], it]))
            best = sign * points[:, 1] == np.maximum.accumulate(sign * points[:, 1])
            axes.plot(*points[best].T, f"C{number}.:", alpha=0.7)
            across, up = (np.abs(np.c_[it["intervals"][each]] - it[each]) for each in ("turns", key))
            axes.errorbar(it["turns"], 100 * it[key], 100 * up, across, f"C{number}o", label=name)
        axes.set(xlabel="turns for each command", ylabel=f"{title}, %")
    panels[1].legend(frameon=False, loc="upper right")
    return figure


def confidence_calibration(sets: dict[str, Any]) -> Figure:
    """How often an SLU hypothesis of each confidence is right: Figure 2 of Lee and Eskenazi."""
    figure = Figure((WIDTH, 4), layout="constrained")
    axes = figure.add_subplot()
    axes.plot([0, 1], [0, 1], ":", color="0.5", label="ideal")
    for name, bins in sets.items():
        axes.plot(bins["confidence"], bins["right"], "o-", label=name)
    axes.set(xlabel="confidence", ylabel="share that is right")
    axes.legend(frameon=False)
    return figure
