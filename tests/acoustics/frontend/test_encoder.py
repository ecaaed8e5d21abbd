"""An encoder's configuration is honoured or refused. transformers' own hidden states are the answer."""

import numpy as np
import pytest
import safetensors.torch
import transformers

from acoustics.frontend.encoder import StoredEncoder
from acoustics.frontend.pretrained import PretrainedEncoder
from phonetrack.errors import InputError
from tests.sounds import save_tiny_encoder

SAMPLES = np.random.default_rng(0).normal(0.01, 0.1, 8000).astype("f4")


@pytest.mark.parametrize(
    ("family", "options", "normalise"),
    [
        ("wav2vec2", {}, True),
        ("wav2vec2", {"add_adapter": True}, True),
        ("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}, True),
        ("hubert", {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}, False),
        ("wavlm", {}, False),
        ("wav2vec2-conformer", {}, True),
    ],
)
def test_features_are_the_chosen_layers_output_also_from_a_models_copy(tmp_path, family, options, normalise):
    network = save_tiny_encoder(tmp_path / "encoder", family, **options)
    preprocessor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalise)
    preprocessor.save_pretrained(tmp_path / "encoder")
    inputs = preprocessor(SAMPLES, sampling_rate=16000, return_tensors="pt").input_values
    expected = network(inputs, output_hidden_states=True).hidden_states[2][0].numpy(force=True).repeat(2, axis=0)
    encoder = PretrainedEncoder(str(tmp_path / "encoder"), 2)
    encoder.save(tmp_path / "model/encoder")
    for each in (encoder, StoredEncoder(tmp_path / "model/encoder")):
        np.testing.assert_allclose(each.encode(SAMPLES, 16000, len(expected)), expected, atol=1e-4)


def test_other_families_and_missing_weights_are_refused(tmp_path):
    transformers.SEWConfig().save_pretrained(tmp_path / "sew")
    with pytest.raises(InputError, match="is a sew model"):
        PretrainedEncoder(str(tmp_path / "sew"), 2)
    save_tiny_encoder(tmp_path, "wav2vec2")
    weights = safetensors.torch.load_file(tmp_path / "model.safetensors")
    safetensors.torch.save_file(
        {k: v for k, v in weights.items() if ".layers.0." not in k}, tmp_path / "model.safetensors"
    )
    with pytest.raises(InputError, match="lacks weights"):
        PretrainedEncoder(str(tmp_path), 2)
