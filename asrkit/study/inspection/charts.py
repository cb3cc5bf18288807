"""Where things go on the axes of the page's small charts."""

import math
from typing import NamedTuple

import numpy as np

from asrkit.study.inspection.noise import NoiseEstimate

WIDTH, HEIGHT = 300, 100


class Chart(NamedTuple):
    """SVG's ``points`` for each line by its class, and each tick's place and label."""

    title: str
    lines: dict[str, str]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    error: float | None  # The estimate less the added noise, in dB.


def ticks(low: float, high: float, most: int) -> list[float]:
    """At most ``most`` + 1 round numbers from ``low`` to ``high``.

    >>> ticks(0.1, 2.7, 6)
    [0.5, 1.0, 1.5, 2.0, 2.5]
    """
    if not high > low:
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * each for each in (1, 2, 5, 10) if unit * each * most >= (high - low) * (1 - 1e-9))
    return [round(step * each, 9) for each in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def noise_chart(noise: NoiseEstimate) -> Chart:
    """Levels are given against the loudest part of the input's mean."""
    series = {"heard": noise.heard, "added": noise.added, "estimate": noise.estimate}
    levels = {name: values - noise.heard.max() for name, values in series.items() if values is not None}
    everything = np.concatenate(list(levels.values()))
    high, low = everything.max() + 2, max(np.percentile(everything, 1), -90) - 3
    first, last = noise.hertz[0], max(noise.hertz[-1], noise.hertz[0] + 1)

    def x(hertz: float) -> float:
        return round(WIDTH * float((hertz - first) / (last - first)), 1)

    def y(level: float) -> float:
        return round(HEIGHT * min(float((high - level) / (high - low)), 1), 1)

    lines = {
        name: " ".join(f"{x(hertz)},{y(level)}" for hertz, level in zip(noise.hertz, values, strict=True))
        for name, values in levels.items()
    }
    return Chart(
        noise.source,
        lines,
        [(x(each), f"{each / 1000:g}") for each in ticks(first, last, 8)],
        [(y(each), f"{each:g}") for each in ticks(low, high, 5)],
        None if noise.added is None else float(np.median(noise.estimate - noise.added)),
    )
