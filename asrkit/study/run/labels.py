"""Short names for conditions, and the grids of noise by SNR that their sweeps form."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from asrkit.study.run.sweeps import Swept, Variant, label


@dataclass(frozen=True)
class SnrGrid:
    """Sweeps over the same ``snrs``, highest first. For each noise's label, ``noises`` has its condition at each."""

    snrs: tuple[float, ...]
    noises: dict[str, list[str]]

    @property
    def conditions(self) -> list[str]:
        return [name for names in self.noises.values() for name in names]

    @property
    def levels(self) -> dict[str, list[str]]:
        """For each SNR's label, its conditions."""
        return {decibels(snr): [each[index] for each in self.noises.values()] for index, snr in enumerate(self.snrs)}


def decibels(snr: float) -> str:
    """An SNR's label."""
    return f"{snr:g} dB"


def short_labels(variants: Mapping[str, Variant[Any]]) -> dict[str, str]:
    """By name, the shortest label that no other has.

    >>> cafe = Variant("real", {"source": "noise/cafe.mp3", "snr": 10}, None)
    >>> short_labels({cafe.name: cafe})
    {'real source=noise/cafe.mp3 snr=10': 'cafe 10 dB'}
    """
    choices = {name: [*_shortened(each.entry, each.swept), name] for name, each in variants.items()}
    uses = Counter(text for texts in choices.values() for text in set(texts))
    return {name: next((text for text in texts if uses[text] == 1), name) for name, texts in choices.items()}


def sweep_labels(variants: Mapping[str, Variant[Any]], option: str) -> dict[str, str]:
    """For each variant that sweeps ``option``, the label of what it is apart from that."""
    rest = {
        name: Variant(each.entry, {key: value for key, value in each.swept.items() if key != option}, None)
        for name, each in variants.items()
        if option in each.swept
    }
    labels = short_labels({each.name: each for each in rest.values()})
    return {name: labels[each.name] for name, each in rest.items()}


def snr_grids(conditions: Mapping[str, Variant[Any]]) -> list[SnrGrid]:
    """The sweeps of two or more SNRs. Those over the same SNRs share a grid, even if they are separate entries."""
    curves: dict[str, dict[float, str]] = {}
    for name, noise in sweep_labels(conditions, "snr").items():
        if type(snr := conditions[name].swept["snr"]) in (int, float):
            curves.setdefault(noise, {})[snr] = name
    grids: dict[tuple[float, ...], dict[str, list[str]]] = {}
    for noise, points in curves.items():
        if len(snrs := tuple(sorted(points, reverse=True))) > 1:
            grids.setdefault(snrs, {})[noise] = [points[snr] for snr in snrs]
    return [SnrGrid(*grid) for grid in grids.items()]


def _shortened(entry: str, swept: Swept) -> list[str]:
    """With a swept source in place of the entry's name, and then after it."""
    rest = {key: value for key, value in swept.items() if key not in ("source", "snr")}
    if "snr" in swept:
        level = f" {decibels(snr)}" if type(snr := swept["snr"]) in (int, float) else f" snr={snr}"
    else:
        level = ""
    if "source" not in swept:
        return [label(entry, rest) + level]
    source = PurePosixPath(str(swept["source"]).replace("\\", "/")).stem or str(swept["source"])
    return [label(start, rest) + level for start in (source, f"{entry} {source}")]
