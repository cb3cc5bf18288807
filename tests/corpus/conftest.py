import numpy as np
import pytest
import soundfile


@pytest.fixture
def wav(tmp_path):
    """Writes an audio file of noise that no other has, and returns its samples with full scale 1."""
    random = np.random.default_rng(0)

    def write(name, seconds=0.5, rate=8000, channels=1, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        samples = random.integers(-8000, 8000, (round(seconds * rate), channels), np.int16)
        soundfile.write(tmp_path / name, samples, rate, **options)
        return (samples[:, 0] if channels == 1 else samples) / np.float32(32768)

    return write


@pytest.fixture
def put(tmp_path):
    """Writes a text file, and returns its path."""

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return write
