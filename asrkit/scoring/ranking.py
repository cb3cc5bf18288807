"""Several systems on the same utterances: the test of every pair, the ranking with its ties, and the test's power.

Each pair's test is that of :func:`asrkit.scoring.compare`. Holm's correction then runs over all the pairs that hold one
of the ``own`` systems, and separately over the rest. A claim about an own system therefore stands whichever system and
whichever rival were picked after seeing the results.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.scoring.bootstrap import critical_values, has_enough_speakers, resampled, tail_chances
from asrkit.scoring.comparison import SIGNIFICANCE_LEVEL, holm, mean_errors
from asrkit.scoring.scores import Score

POWER = 0.8
_REPEATS = 1000
_CLOSEST_RIVALS = 16
_MOST_FREEDOM = 20
_CHANCE_GAP = 0.8  # Standard errors of each gap behind the best rival, which are put down to that one's luck.


class Pair(NamedTuple):
    """``difference`` is a system's error rate less the other's. Its 95% ``interval`` is not corrected."""

    difference: float
    interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float

    @property
    def significant(self) -> bool:
        return self.adjusted_p_value < SIGNIFICANCE_LEVEL

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return self._asdict() | {"interval": list(self.interval), "significant": self.significant}


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """``rates`` is by system, best first, and the (systems, systems) matrices are in that order.

    The ``unranked`` systems are compared with the rest, but take no place from them.
    """

    rates: dict[str, float]
    own: frozenset[str]
    unranked: frozenset[str]
    covariance: np.ndarray
    errors: np.ndarray
    p_values: np.ndarray
    adjusted: np.ndarray
    freedom: float
    length: int

    def pair(self, system: str, other: str) -> Pair:
        """The test between two systems."""
        place = tuple(self._places([system, other]))
        difference = self.rates[system] - self.rates[other]
        margin = float(self.errors[place] * critical_values(SIGNIFICANCE_LEVEL, self.freedom))
        p_values = float(self.p_values[place]), float(self.adjusted[place])
        return Pair(difference, (difference - margin, difference + margin), *p_values)

    def tied_with(self, system: str) -> list[str]:
        """The ranked systems that it does not differ from significantly, best first."""
        tied = self.adjusted[self._places([system])[0]] >= SIGNIFICANCE_LEVEL
        return [name for name, tie in zip(self.rates, tied, strict=True) if tie and self._ranks_with(system, name)]

    def places(self, system: str) -> tuple[int, int] | None:
        """The best and the worst place that the significant differences leave it, counted from 1."""
        if system in self.unranked:
            return None
        tied = set(self.tied_with(system))
        apart = [rate for name, rate in self.rates.items() if name not in tied and self._ranks_with(system, name)]
        ahead = sum(rate < self.rates[system] for rate in apart)
        return ahead + 1, ahead + 1 + len(tied)

    def outcome(self, system: str, rivals: Iterable[str]) -> str:
        """``"better"`` than every rival, ``"worse"`` than some rival, or else ``"undecided"``."""
        tied = set(self.tied_with(system))
        signs = {0 if name in tied else np.sign(self.rates[system] - self.rates[name]) for name in rivals}
        return "worse" if 1 in signs else "better" if signs == {-1} else "undecided"

    def detectable(self, system: str, rivals: Iterable[str]) -> float:
        """The true lead over the best rival at which the :meth:`outcome` would be ``"better"`` in 80% of studies.

        Studies like this one are drawn from its covariance. Holm's procedure rejects all of a system's tests if each
        i-th weakest has |t| > c(α / (i + the family's other open tests)), which gives the least lead in each draw.
        """
        own, theirs = self._places([system])[0], np.sort(self._places(list(rivals)))
        still_open = np.triu(self.adjusted >= SIGNIFICANCE_LEVEL, 1) & _families(list(self.rates), self.own)[0]
        still_open[own, theirs] = still_open[theirs, own] = False
        theirs, rates = theirs[:_CLOSEST_RIVALS], np.array(list(self.rates.values()))
        gaps = np.maximum(rates[theirs] - rates[theirs[0]] - _CHANCE_GAP * self.errors[theirs[0], theirs], 0)
        levels = SIGNIFICANCE_LEVEL / (still_open.sum() + np.arange(1, len(theirs) + 1))
        noise, errors = self._drawn(own, theirs)
        leads = critical_values(levels, self.freedom)[:, None] * errors[:, None, :] + (noise - gaps)[:, None, :]
        least = np.diagonal(-np.sort(-leads), axis1=1, axis2=2).max(axis=1)
        # However small the spread, a test needs enough utterances that differ, and their number is about Poisson.
        changed = math.ceil(1 - math.log2(levels[0]))
        return max(float(np.quantile(least, POWER)), (changed + math.sqrt(changed)) / max(self.length, 1))

    def __repr__(self) -> str:
        return "Ranking: " + ", ".join(f"{name} {rate:.2%}" for name, rate in self.rates.items())

    def _drawn(self, own: int, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(repeats, rivals): the error of each difference, and its estimated standard error."""
        shared = self.covariance[own, theirs]
        covariance = self.covariance[np.ix_(theirs, theirs)] - shared - shared[:, None] + self.covariance[own, own]
        values, vectors = np.linalg.eigh(covariance)
        count = min(int(self.freedom), _MOST_FREEDOM)
        normal = np.random.default_rng(0).standard_normal((count + 1, _REPEATS, len(theirs)))
        # The true spread may well be wider than a few speakers show. Several rivals together show it better.
        draws = normal @ (vectors * np.sqrt(values.clip(0))).T * (1 + 1 / (self.freedom * len(theirs)))
        variances = np.mean(draws[1:] ** 2, axis=0)
        variances += (variances.mean(axis=0) - variances) * (1 - math.sqrt(count / self.freedom))
        return draws[0], np.sqrt(variances)

    def _ranks_with(self, system: str, other: str) -> bool:
        return other != system and other not in self.unranked

    def _places(self, names: Sequence[str]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.rates)}
        return np.array([places[name] for name in names], int)


def rank(scores: Mapping[str, Score], own: Iterable[str] = (), unranked: Iterable[str] = ()) -> Ranking:
    """Compare every pair of systems, which must have been scored alike on the same utterances."""
    names = sorted(scores, key=lambda name: scores[name].error_rate)
    each_errors = [mean_errors(scores[name]) for name in names]
    if len({score.normalisation for score in scores.values()}) != 1 or len(set(map(frozenset, each_errors))) > 1:
        raise AsrkitError("a ranking needs scores of the same utterances, with the same unit and normalisation")
    systems, rates = [scores[name].utterances for name in names], np.array([scores[name].error_rate for name in names])
    found = resampled(systems, has_enough_speakers(systems[0]))
    covariance = found.covariance()
    errors = _difference_errors(covariance)
    counts = np.array([[each[name] for name in each_errors[0]] for each in each_errors])
    changed = np.array([(counts != row).sum(axis=1) for row in counts])
    if ((errors == 0) & (changed > 0)).any():  # Every speaker shows the very same difference.
        errors = np.where(errors > 0, errors, _difference_errors(resampled(systems, False).covariance()))
    distances = np.abs(rates - rates[:, None])
    chances = np.where(errors > 0, tail_chances(distances / errors.clip(1e-300), found.freedom), distances == 0)
    p_values = np.maximum(chances, 2.0 ** (1 - changed)).clip(max=1)
    own, adjusted = frozenset(own) or frozenset(names), np.zeros_like(p_values)
    for family in _families(names, own):
        adjusted[family] = holm(p_values[family])
    adjusted += adjusted.T + np.eye(len(names))
    by_name, length = dict(zip(names, rates.tolist(), strict=True)), scores[names[0]].reference_length
    return Ranking(by_name, own, frozenset(unranked), covariance, errors, p_values, adjusted, found.freedom, length)


def _difference_errors(covariance: np.ndarray) -> np.ndarray:
    variances = np.diag(covariance) + np.diag(covariance)[:, None] - 2 * covariance
    return np.sqrt(np.where(variances > 1e-16, variances, 0))


def _families(names: Sequence[str], own: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """The upper triangle's pairs that hold an own system, and its other pairs."""
    is_own = np.array([name in own for name in names])
    return np.triu(is_own | is_own[:, None], 1), np.triu(~is_own & ~is_own[:, None], 1)
