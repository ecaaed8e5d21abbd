"""Between a torch network, which trains, and a stored one, which runs."""

import copy
from collections.abc import Mapping
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor, nn

from acoustics.decoding.network import Frames, StoredNetwork
from acoustics.settings import NETWORKS, RecogniserSettings
from acoustics.training.networks import Network
from acoustics.training.tdnn import Tdnn
from phonetrack.errors import InputError
from phonetrack.graph_export import export_graph
from phonetrack.tensors import load_weights, one_core, seeded, weights_of

TRACED_FRAMES, CHECKED_FRAMES = 50, 37


class _Outputs(nn.Module):
    """All that a stored network does. It has the network's own tensors, under the network's names for them."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        vars(self).update(
            network=network, _modules=network._modules, _buffers=network._buffers, _parameters=network._parameters
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        network: Network = vars(self)["network"]
        log_posteriors = network(inputs / network.deviation).log_softmax(dim=1)
        return log_posteriors, network.search_scores(log_posteriors)


def new_network(settings: RecogniserSettings, states: int, seed: int = 0) -> Network:
    kind = NETWORKS.stored(settings.network.kind)
    if settings.features.tuned and kind is Tdnn:
        kind = resolve_name("acoustics.training.tuned_encoder:TunedEncoder")  # which imports transformers
    with seeded(seed):
        return kind(settings.network, settings.features, states)


def trainable(weights: Mapping[str, np.ndarray], settings: RecogniserSettings) -> Network:
    """A torch network with a stored network's weights."""
    network = new_network(settings, len(weights["log_prior"]))
    load_weights(network, weights)
    network.freeze_for_retraining()
    return network


def stored(network: Network, graph: bytes | None = None) -> StoredNetwork:
    """Give the `graph` of any network with the same shapes, if there is one."""
    return StoredNetwork(graph or graph_of(network), weights_of(network), network.inputs)


@one_core()
def graph_of(network: Network) -> bytes:
    """Tracing follows one input, so the graph is checked on another length and other weights."""
    module = _Outputs(copy.deepcopy(network).cpu()).eval()
    graph = export_graph(module, torch.zeros(TRACED_FRAMES, len(network.deviation)), Frames._fields, weights=False)
    rng = np.random.default_rng(0)
    for each in (it for it in module.parameters() if it.requires_grad):
        each.data += torch.from_numpy(rng.normal(0, 0.02, each.shape)).to(each.dtype)
    trial = rng.normal(size=(CHECKED_FRAMES, len(network.deviation))).astype(np.float32)
    expected = module(torch.from_numpy(trial))[1].numpy(force=True)
    if expected.shape != (CHECKED_FRAMES, network.states):
        raise InputError(f"{type(network).__name__}.forward must give one row of {network.states} logits a frame.")
    try:
        found = StoredNetwork(graph, weights_of(module), network.inputs).outputs(trial).scores
    except Exception:  # onnxruntime's errors have no narrower base
        found = trial[:0]
    if found.shape != expected.shape or not np.allclose(found, expected, 1e-3, 1e-3):
        raise InputError(
            f"{type(network).__name__} gives other results as ONNX. Its `forward` must take the number of frames from "
            "`frames.shape[0]`, and not branch or loop on it."
        )
    return graph
