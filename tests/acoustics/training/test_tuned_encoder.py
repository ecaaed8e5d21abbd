"""Fine-tuned encoders of each family, with tiny random weights."""

import numpy as np
import pytest
import torch
import transformers

from acoustics.frontend.filterbank import filterbank
from acoustics.frontend.speech import levelled
from acoustics.settings import RecogniserSettings, preset
from acoustics.training.conversion import new_network, stored
from acoustics.training.tuned_encoder import _whisper_mapping
from tests.sounds import save_tiny_encoder
from tests.toy import RATE, say

FAMILIES = [
    ("whisper", {}),
    ("wav2vec2", {}),
    ("hubert", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
    ("wavlm", {}),
]


@pytest.mark.parametrize(("family", "options"), FAMILIES)
def test_it_starts_as_the_pretrained_encoder_and_is_stored_as_it_trains(tmp_path, family, options):
    pretrained = save_tiny_encoder(tmp_path, family, **options)
    features = {"encoder": str(tmp_path), "layer": 2, "sample_rate": RATE}
    settings = (
        RecogniserSettings().updated(preset("pretrained")).updated({"features": features, "network": {"width": 16}})
    )
    network = new_network(settings, 9)
    network.load_pretrained()
    for name, weights in network.encoder.named_parameters():
        assert weights.requires_grad == name.endswith((".up", ".down"))
        assert weights.requires_grad or torch.equal(weights, pretrained.encoder.state_dict()[name])
    for weights in (each for each in network.parameters() if each.requires_grad):
        weights.data += 0.1 * torch.randn_like(weights)

    rng = np.random.default_rng(0)
    regions = [rng.normal(size=(n, settings.features.width)).astype("f4") for n in (3, 30, 41, 64, 9, 17, 50)]
    packed, alone = network.train().pack(regions), stored(network)
    batched = network.log_posteriors(packed)
    for region, (first, last) in zip(regions, packed.spans, strict=True):
        found = alone.outputs(alone.inputs.of(region)).log_posteriors
        np.testing.assert_allclose(found, batched[first:last].numpy(force=True), atol=2e-3)
    batched[:, 0].sum().backward()
    assert any(weights.grad is not None and weights.grad.any() for weights in network.encoder.layers[0].parameters())
    long = rng.normal(size=(4100, settings.features.width)).astype("f4")
    assert np.isfinite(alone.outputs(alone.inputs.of(long)).scores).all()


def test_whisper_is_given_nearly_the_spectrum_that_its_own_front_end_computes():
    rng = np.random.default_rng(0)
    samples = say("a s i o", rng)[0].astype("f4")
    samples = 0.3 * samples / np.abs(samples).max() + 0.003 * rng.normal(size=len(samples)).astype("f4")
    own = transformers.WhisperFeatureExtractor()(samples, sampling_rate=RATE, padding="longest").input_features[0].T
    matrix, offset = _whisper_mapping(RATE, 40, 80)
    ours = levelled(filterbank(samples, RATE)) @ matrix + offset
    difference = (ours - own[1 : len(ours) + 1])[:, 2:]
    assert abs(difference.mean()) < 0.2  # 8 dB, as recordings' levels differ
    assert difference.std() < 0.1
