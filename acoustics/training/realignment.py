"""Forced alignment with a network that is in training."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, align_in_shards, align_recordings
from acoustics.hmm.graph import FLUENT, IN_TRAINING, WordGraph
from acoustics.lexicon import Lexicon
from acoustics.training.networks import Network
from phonetrack.parts import Parts
from phonetrack.tensors import move_to_device, one_core


@torch.no_grad()
@one_core()
def _search_scores(network: Network, regions: Sequence[np.ndarray]) -> list[np.ndarray]:
    move_to_device(network)
    packed = network.eval().pack(regions)
    scores = network.search_scores(network.log_posteriors(packed)).numpy(force=True)
    return [scores[first:last] for first, last in packed.spans]


def network_alignments(
    network: Network, utterances: Sequence[Utterance], lexicon: Lexicon, kept: Parts | None = None
) -> Alignments:
    """With `kept`, in shards that an interruption does not lose."""
    if kept:
        portable = copy.deepcopy(network).cpu()
        return align_in_shards(lambda some: network_alignments(portable, some, lexicon), utterances, kept)
    graph = WordGraph.of(lexicon, costs=IN_TRAINING if network.settings.disfluent else FLUENT)

    def align(batch: list[tuple[Utterance, np.ndarray]]) -> list[np.ndarray]:
        outputs = _search_scores(network, [region for _, region in batch])
        return [
            graph.align(scores, lexicon.index[utterance.label.word])
            for scores, (utterance, _) in zip(outputs, batch, strict=True)
        ]

    return align_recordings(utterances, network.inputs.bins, align)
