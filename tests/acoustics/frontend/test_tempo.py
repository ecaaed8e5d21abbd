import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from lhotse import CutSet, Recording

from acoustics.frontend.tempo import scale_cut, time_scale

RATE = 16000
every_scale = pytest.mark.parametrize("rate", [0.8, 0.9, 1.1, 1.2])
both_methods = pytest.mark.parametrize("method", ["wsola", "phase-vocoder"])


def voice(pitch, seconds=1.0):
    time = np.arange(int(seconds * RATE)) / RATE
    return sum(0.2 / k * np.sin(2 * np.pi * pitch * k * time) for k in (1, 2, 3)).astype("f4")


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2))


@both_methods
def test_rate_one_returns_its_input(method):
    samples = voice(120)
    assert time_scale(samples, RATE, 1, method) is samples


@given(st.integers(1, 5000), st.floats(0.5, 2), st.sampled_from([8000, 16000, 44100]))
def test_any_length_scales_exactly_and_stays_bounded(length, rate, sample_rate):
    scaled = time_scale(np.random.default_rng(length).uniform(-1, 1, length).astype("f4"), sample_rate, rate)
    assert len(scaled) == round(length / rate)
    assert (np.abs(scaled) <= 2**0.5).all()


@both_methods
@every_scale
@pytest.mark.parametrize("pitch", [85, 140, 260])
def test_duration_changes_and_pitch_does_not(method, rate, pitch):
    scaled = time_scale(voice(pitch), RATE, rate, method)
    assert len(scaled) == round(RATE / rate)
    assert np.abs(np.fft.rfft(scaled, 10 * RATE)).argmax() / 10 == pytest.approx(pitch, rel=0.01)


@every_scale
@pytest.mark.parametrize("sound", [voice(130), np.random.default_rng(0).normal(0, 0.1, RATE).astype("f4")])
@pytest.mark.parametrize(("method", "tolerance"), [("wsola", 0.3), ("phase-vocoder", 1.0)])
def test_level_is_kept(method, tolerance, rate, sound):
    assert decibels(time_scale(sound, RATE, rate, method)) == pytest.approx(decibels(sound), abs=tolerance)


@both_methods
@every_scale
@pytest.mark.parametrize("before_end", [0.02, 0.035, 0.05])
@pytest.mark.parametrize("seconds", [0.5, 0.507, 0.513])
def test_a_burst_in_the_last_50_ms_survives(method, rate, before_end, seconds):
    samples = 0.02 * voice(120, seconds)
    start = len(samples) - int(before_end * RATE)
    samples[start : start + 320] += np.random.default_rng(0).normal(0, 0.3, 320).astype("f4")
    ending = time_scale(samples, RATE, rate, method)[-int(0.08 * RATE) :]
    assert (ending**2).sum() > 0.3 * (samples[start:] ** 2).sum()


def test_silence_stays_silent():
    assert not time_scale(np.zeros(4000, "f4"), RATE, 0.8).any()


@every_scale
def test_lhotse_loads_a_scaled_cut_from_a_manifest(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", voice(150), RATE, "FLOAT")
    CutSet([scale_cut(Recording.from_file(tmp_path / "a.wav").to_cut(), rate)]).to_file(tmp_path / "cuts.jsonl")
    (cut,) = CutSet.from_file(tmp_path / "cuts.jsonl")
    np.testing.assert_allclose(cut.load_audio()[0], time_scale(voice(150), RATE, rate), atol=1e-6)
    assert cut.truncate(offset=0.2, duration=0.3).load_audio().shape == (1, 4800)
