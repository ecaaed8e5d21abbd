"""Running a trained network over speech regions."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, align_in_shards, align_recordings
from acoustics.hmm.graph import WordGraph
from acoustics.lexicon import Lexicon
from acoustics.network.layers import StateNetwork
from phonetrack.parts import Parts
from phonetrack.tensors import move_to_device, one_core


class Frames(NamedTuple):
    log_posteriors: np.ndarray  # (frames, states)
    scores: np.ndarray  # the same, as the search wants them


@torch.no_grad()
@one_core()
def frame_outputs(network: StateNetwork, regions: Sequence[np.ndarray]) -> list[Frames]:
    """In float32, so that a region gets the same answer alone as in any batch."""
    move_to_device(network)
    packed = network.pack(regions)
    log_posteriors = network(packed)
    both = log_posteriors.numpy(force=True), network.search_scores(log_posteriors).numpy(force=True)
    return [Frames(both[0][first:last], both[1][first:last]) for first, last in packed.spans]


def network_alignments(
    network: StateNetwork, utterances: Sequence[Utterance], lexicon: Lexicon, kept: Parts | None = None
) -> Alignments:
    """With `kept`, in shards that an interruption does not lose."""
    if kept:
        portable = copy.deepcopy(network).cpu()
        return align_in_shards(lambda some: network_alignments(portable, some, lexicon), utterances, kept)
    graph = WordGraph.of(lexicon)

    def align(batch: list[tuple[Utterance, np.ndarray]]) -> list[np.ndarray]:
        outputs = frame_outputs(network, [region for _, region in batch])
        return [
            graph.align(output.scores, lexicon.index[utterance.label.word])
            for output, (utterance, _) in zip(outputs, batch, strict=True)
        ]

    return align_recordings(utterances, network.bins, align)
