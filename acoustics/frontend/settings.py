"""Which time scales and features a recogniser has, and those features of any samples."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from acoustics.audio import resampled
from acoustics.audio.frames import FRAME_SECONDS, WINDOW_SECONDS
from acoustics.frontend.copies import scaled_length, stretched
from acoustics.frontend.encoder import Encoder, load_encoder
from acoustics.frontend.filterbank import filterbanks
from acoustics.frontend.speech import speech_region
from phonetrack.errors import InputError
from phonetrack.settings import Settings

if TYPE_CHECKING:
    from lhotse import CutSet

WIDEBAND = 16000
FEWEST_BINS = 20

Method = Literal["wsola", "phase-vocoder", "speed"]  # the last changes the pitch too


class PerturbSettings(Settings):
    rates: tuple[float, ...] = (0.8, 0.9, 1.0, 1.1, 1.2)
    method: Method = "wsola"

    @field_validator("rates")
    @classmethod
    def _sensible(cls, rates: tuple[float, ...]) -> tuple[float, ...]:
        if 1 not in rates or not all(0.5 <= rate <= 2 for rate in rates):
            raise ValueError("rates must lie between 0.5 and 2, and include 1")
        return tuple(sorted(set(rates)))


AS_SPOKEN = PerturbSettings(rates=(1,))


class FeatureSettings(Settings):
    bins: int = Field(default=40, ge=0, le=80)
    # 0 follows the corpus: 16 kHz, or 8 kHz if no recording has more.
    sample_rate: int = Field(default=0, ge=0, le=48000)
    # A Whisper or wav2vec2-family model's hub id or folder, and the last of its layers to use. 0 uses them all.
    encoder: str = ""
    layer: int = Field(default=5, ge=0, le=100)
    # Whether those layers are fine-tuned within the network. The rest of the encoder, which for Whisper is nothing,
    # gives the columns that follow the filterbanks in each frame.
    tuned: bool = False
    imported: int = Field(default=0, ge=0)  # set from the corpus: the width of Kaldi features that replace audio

    @model_validator(mode="after")
    def _enough_to_hear(self) -> FeatureSettings:
        if not self.imported and self.bins < FEWEST_BINS:
            raise ValueError(f"bins must be at least {FEWEST_BINS}")
        if 0 < self.sample_rate < WIDEBAND // 2:
            raise ValueError(f"sample_rate is in Hz, and must be at least {WIDEBAND // 2}")
        return self

    def resolved(self, cuts: CutSet) -> FeatureSettings:
        if widths := {cut.num_features: cut.id for cut in cuts if not cut.has_recording}:
            if len(widths) > 1:
                raise InputError(f"The features of {' and '.join(widths.values())} differ in width: {list(widths)}.")
            return FeatureSettings(bins=0, sample_rate=WIDEBAND, imported=next(iter(widths)))
        narrowband = all(cut.sampling_rate <= WIDEBAND // 2 for cut in cuts)
        rate = self.sample_rate or (WIDEBAND // 2 if narrowband else WIDEBAND)
        return self.updated({"sample_rate": rate, "tuned": bool(self.encoder and self.loaded_encoder.tuned_config)})

    @property
    def loaded_encoder(self) -> Encoder:
        return load_encoder(self.encoder, self.layer, self.tuned)

    @property
    def width(self) -> int:
        return self.bins + self.imported + (self.loaded_encoder.shape.width if self.encoder else 0)

    def compute(self, recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Features (frames, width) of audio at `sample_rate`, rounded as stored so that live scores agree."""
        if self.imported:
            raise InputError("This model was trained on Kaldi's features, and needs a data directory with feats.scp.")
        exact = filterbanks(recordings, self.sample_rate, bins=self.bins)
        log_mels = [each.astype(np.float16) for each in exact]
        if self.width == self.bins:
            return log_mels
        return list(map(self._with_encoding, log_mels, recordings, strict=True))

    def _with_encoding(self, log_mel: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """Only the speech region is encoded, since long silence would change what the encoder makes of the word."""
        features = np.pad(log_mel, ((0, 0), (0, self.width - self.bins)))
        if len(log_mel):
            region, first = speech_region(log_mel.astype(np.float32), self.bins)
            shift, window = (int(seconds * self.sample_rate) for seconds in (FRAME_SECONDS, WINDOW_SECONDS))
            speech = samples[first * shift : (first + len(region) - 1) * shift + window]
            encoded = self.loaded_encoder.encode(speech, self.sample_rate, len(region))
            features[first : first + len(region), self.bins :] = encoded
        return features

    def of_audio(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """The features of one recording at any rate. One shorter than a frame is filled out with zeros."""
        samples = resampled(samples, sample_rate, self.sample_rate)
        return self.compute([np.pad(samples, (0, max(self.sample_rate // 30 - len(samples), 0)))])[0].astype(np.float32)

    def of_matrix(self, matrix: np.ndarray, rate: float = 1) -> np.ndarray:
        """Kaldi's features less their mean. They are time-scaled by repeating or dropping frames."""
        if matrix.shape[1] != self.imported:
            trained = f"Kaldi features {self.imported} wide" if self.imported else "audio"
            raise InputError(f"These features are {matrix.shape[1]} wide, and the model was trained on {trained}.")
        return stretched(matrix - matrix.mean(axis=0), scaled_length(len(matrix), rate)).astype(np.float16)
