"""Other microphones and other file formats for a sound."""

import io

import av
import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt


def other_microphone(samples, rate, rng, *, direct_db=10, noise_db=20):
    """Later, quieter and narrower, with echoes and noise that lie so far below the direct sound."""
    echoes = rng.normal(size=rate // 2) * np.exp(-6.9 * np.arange(rate // 2) / rate / rng.uniform(0.3, 0.7))
    echoes[: rate // 300] = 0
    echoes *= 10 ** (-direct_db / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    band = butter(2, [200, min(5500, 0.45 * rate)], "band", fs=rate, output="sos")
    heard = np.r_[np.zeros(rng.integers(rate // 2)), sosfilt(band, fftconvolve(samples, echoes))]
    loud = np.sqrt(np.percentile(np.square(heard[: len(heard) // 160 * 160]).reshape(-1, 160).mean(axis=1), 90))
    return (0.4 * (heard + loud * 10 ** (-noise_db / 20) * rng.normal(size=len(heard)))).astype("f4")


class Pipe(io.RawIOBase):
    """A writer cannot go back in this to complete its header."""

    content = b""

    def writable(self):
        return True

    def write(self, data):
        self.content += bytes(data)
        return len(data)


def encoded(samples, rate, container, codec, *, streamed=False, **options):
    out = Pipe() if streamed else io.BytesIO()
    with av.open(out, "w", format=container, options=options) as file:
        track = file.add_stream(codec, rate=48000 if "opus" in codec else rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.asarray(samples, "f4")[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        for packet in [*track.encode(frame), *track.encode(None)]:
            file.mux(packet)
    return out.content if streamed else out.getvalue()


def save_tiny_encoder(folder, family, **options):
    """A pretrained encoder's folder, with three layers of random weights."""
    import torch
    import transformers

    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    sizes |= {"conv_dim": (8,) * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
    if family == "whisper":
        sizes = {"d_model": 16, "encoder_layers": 3, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
        sizes |= {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 16}
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes, **options)).eval()
    for name, weights in network.named_parameters():
        if name.endswith("encoder.layer_norm.weight"):
            weights.data.uniform_(0, 2)
    network.save_pretrained(folder)
    return network
