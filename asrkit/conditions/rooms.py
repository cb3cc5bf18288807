"""Simulated rooms: image sources (Allen and Berkley, 1979), then a diffuse tail (Polack, 1993).

With ``t`` counted from the direct sound, which comes from ``d`` metres in a room of volume ``V``::

    h(t) = 10^(-3 t / RT60) (δ(t) + Σ ± (d / rᵢ) δ(t - (rᵢ - d) / c) + n(t))

The images, at distances ``rᵢ``, give the early reflections. After them ``n`` is white noise with the images' mean
power, ``4π c d² / V`` a second. Sound is absorbed by the time that it travels, so the decay is the one asked for.
"""

import math

import numpy as np

from asrkit.conditions.synthetic_noise import gaussian

SMALLEST, LARGEST = (4.0, 3.0, 2.5), (8.0, 6.0, 3.5)
"""Length, width and height, in metres."""

_SOUND = 343.0  # Metres a second.
_CLEARANCE = 0.5  # Metres from any wall.
_EARLY, _EARLY_DECAY = 0.05, 5.0  # The images last until these seconds have passed, or the room has decayed these dB.


def simulated_response(rt60: float, distance: float, rate: int, random: np.random.Generator) -> np.ndarray:
    """The response of a random room at random positions, with unit energy. Its first tap is the direct sound."""
    azimuth, elevation = random.uniform((0, -0.2), (2 * math.pi, 0.2))
    apart = distance * np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
    size = np.maximum(random.uniform(SMALLEST, LARGEST), np.abs(apart) + 2 * _CLEARANCE)
    microphone = _CLEARANCE + np.maximum(-apart, 0) + random.random(3) * (size - np.abs(apart) - 2 * _CLEARANCE)

    taps = gaussian(round(rt60 * rate), random)
    taps *= np.float32(distance * math.sqrt(4 * math.pi * _SOUND / (size.prod() * rate)))
    early = round(min(_EARLY, rt60 * _EARLY_DECAY / 60) * rate)
    paths, signs = _images(size, microphone + apart, microphone, distance + _SOUND * early / rate)
    delays = np.rint((paths - distance) / _SOUND * rate).astype(np.intp)
    taps[:early] = np.bincount(delays, signs * distance / paths, early)[:early]
    taps *= np.exp(np.arange(len(taps), dtype=np.float32) * np.float32(-3 * math.log(10) / (rt60 * rate)))
    return taps / np.linalg.norm(taps)


def _images(
    size: np.ndarray, source: np.ndarray, microphone: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The distance and sign of each image within ``reach``. Each wall inverts, so that no DC builds up."""
    most = math.ceil(reach / size.min())
    cells = np.arange(-most, most + 1)[:, None]
    x, y, z = np.square(cells * size + np.where(cells % 2, size - source, source) - microphone).T
    squares = x[:, None, None] + y[:, None] + z
    near = np.nonzero(squares < reach**2)
    return np.sqrt(squares[near]), 1 - 2 * ((sum(near) - 3 * most) % 2)
