"""Whether a system really differs from a baseline on the same utterances."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError, listing
from asrkit.scoring.bootstrap import difference_spread, totals
from asrkit.scoring.mapsswe import mapsswe
from asrkit.scoring.scores import Score

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    """``difference`` is the system's error rate less the baseline's, so negative is better.

    ``interval`` (95%) and ``p_value`` come from the paired bootstrap. The adjusted p-values allow for the other
    comparisons made in the same call to ``compare_all``.
    """

    difference: float
    interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float
    mapsswe_p_value: float
    adjusted_mapsswe_p_value: float

    @property
    def significant(self) -> bool:
        """Whether the bootstrap's adjusted p-value is below 0.05."""
        return self.adjusted_p_value < SIGNIFICANCE_LEVEL

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return asdict(self) | {"interval": list(self.interval), "significant": self.significant}

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{100 * self.difference:+.2f} points (95% interval {100 * low:+.2f} to {100 * high:+.2f}), "
            f"p = {self.adjusted_p_value:.2g}, MAPSSWE p = {self.adjusted_mapsswe_p_value:.2g}"
        )


def compare(baseline: Score, system: Score) -> Comparison:
    """The paired comparison of two scores of the same utterances."""
    if baseline.normalisation != system.normalisation:
        raise AsrkitError("cannot compare scores with different units or normalisation. Score both the same way")
    baseline, system = _with_silences(baseline, system), _with_silences(system, baseline)
    before, after = mean_errors(baseline), mean_errors(system)
    if unpaired := sorted(before.keys() ^ after.keys()):
        raise AsrkitError(f"only one of the two scores has {listing(unpaired)}. Score both against the same reference")
    difference = system.error_rate - baseline.error_rate
    spread = difference_spread(baseline.utterances, system.utterances)
    margin = spread.margin()
    # If only k utterances differ, chance alone has them all agree once in 2^(k-1).
    changed = sum(before[name] != after[name] for name in before)
    p_value = min(max(spread.p_value(difference), 2.0 ** (1 - changed)), 1.0)
    matched = mapsswe(baseline.utterances, system.utterances).p_value
    return Comparison(difference, (difference - margin, difference + margin), p_value, p_value, matched, matched)


def compare_all(pairs: Iterable[tuple[Score, Score]]) -> list[Comparison]:
    """Compare each ``(baseline, system)`` pair, and adjust the p-values for the number of pairs."""
    results = [compare(baseline, system) for baseline, system in pairs]
    bootstrap = holm([result.p_value for result in results])
    matched = holm([result.mapsswe_p_value for result in results])
    return [
        replace(result, adjusted_p_value=first, adjusted_mapsswe_p_value=second)
        for result, first, second in zip(results, bootstrap, matched, strict=True)
    ]


def holm(p_values: Sequence[float] | np.ndarray) -> list[float]:
    """Holm's adjusted p-values, in the order given: they bound the chance of any false claim among them all.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    values = np.asarray(p_values, float)
    order = np.argsort(values, kind="stable")
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)).clip(max=1)
    return adjusted.tolist()


def _with_silences(score: Score, other: Score) -> Score:
    """A line that is blank on both sides is in no score, but is paired with one where the other system wrote words."""
    names = {utterance.id for utterance in score.utterances}
    absent = [one for one in other.utterances if not one.reference and one.id not in names]
    silent = [one._replace(hypothesis="", edits="") for one in absent]
    return replace(score, utterances=(*score.utterances, *silent)) if silent else score


def mean_errors(score: Score) -> dict[str, float]:
    """Each utterance's errors, averaged over its repeats."""
    runs = Counter([utterance.id for utterance in score.utterances])
    errors = totals(score.utterances, {name: row for row, name in enumerate(runs)})[:, 0]
    return dict(zip(runs, (errors / list(runs.values())).tolist(), strict=True))
