"""How each of the user's systems stands against its best rival, as numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from asrkit.scoring.comparison import holm
from asrkit.scoring.decibels import Gain, snr_gain
from asrkit.scoring.ranking import Pair, Ranking
from asrkit.study.run.labels import SnrGrid, snr_grids
from asrkit.study.run.results import Results


@dataclass(frozen=True)
class Contest:
    """A system against some ``rivals``, best first. ``outcome`` and ``detectable`` are those of :class:`Ranking`."""

    rivals: list[str]
    rival_rate: float
    pair: Pair
    outcome: str
    detectable: float

    @property
    def rival(self) -> str:
        return self.rivals[0]

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        found = {"system": self.rival, "error_rate": self.rival_rate, "rivals": len(self.rivals)}
        return found | self.pair.to_dict() | {"outcome": self.outcome, "detectable_difference": self.detectable}


class SweepGain(NamedTuple):
    """The gain over the best rival in a grid's conditions, on the curves that pool its noises."""

    grid: SnrGrid
    rival: str
    gain: Gain | None

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        decibels, interval = self.gain or (None, None)
        sweep = {"noises": list(self.grid.noises), "snrs": list(self.grid.snrs)}
        return sweep | {"rival": self.rival, "decibels": decibels, "interval": interval}


@dataclass(frozen=True)
class Verdict:
    """One system in one ``scope``. ``best_baseline`` is given only if the best rival is not a baseline."""

    system: str
    test: str
    scope: str
    ranking: Ranking
    best_rival: Contest
    best_baseline: Contest | None
    gains: list[SweepGain]

    @property
    def error_rate(self) -> float:
        return self.ranking.rates[self.system]


def judged_systems(results: Results, test: str) -> list[str]:
    """The user's systems that have a rival, best first. In a study of baselines alone, the best of those."""
    ranked = [name for name in final_ranking(results, test).rates if results.rivals(name)]
    return [name for name in ranked if name in results.study.own] if results.study.own else ranked[:1]


def leading_systems(results: Results, test: str) -> list[str]:
    """The :func:`judged_systems`, with each sweep represented by its best."""
    best: dict[str, str] = {}
    for name in judged_systems(results, test):
        best.setdefault(results.study.systems[name].entry, name)
    return sorted(best.values(), key=results.is_oracle)


def final_ranking(results: Results, test: str) -> Ranking:
    """The ranking in the degraded conditions, or in the clean ones if there are no others."""
    return results.ranking(results.degraded or None, test=test)


def verdicts(results: Results, system: str, test: str) -> list[Verdict]:
    """A system's verdict in each scope, by the study's first error rate."""
    found, rivals, known = [], set(results.rivals(system)), set(results.study.known)
    for scope, conditions in results.scopes.items() if rivals else ():
        ranking = results.ranking(conditions, test=test)
        best, baseline = _contest(ranking, system, rivals), None
        if best.rival not in known and rivals & known:
            baseline = _contest(ranking, system, rivals & known)
        grids = snr_grids({name: results.study.conditions[name] for name in conditions})
        gains = [_gain(results, system, test, grid) for grid in grids]
        found.append(Verdict(system, test, scope, ranking, best, baseline, gains))
    return found


def against_best_rivals(results: Results, test: str) -> dict[tuple[str, str], tuple[str, Pair]]:
    """By (judged system, row), the best rival in that row and the test against it.

    The ranking's p-values are corrected once more: over the conditions, and apart over the means.
    """
    found = {}
    for system in judged_systems(results, test):
        for means in (False, True):
            tested = {}
            for row, conditions in results.rows.items():
                if (len(conditions) > 1) == means and (rival := results.best_rival(system, conditions, test=test)):
                    tested[row] = rival, results.ranking(conditions, test=test).pair(system, rival)
            adjusted = holm([pair.adjusted_p_value for _, pair in tested.values()])
            for (row, (rival, pair)), p_value in zip(tested.items(), adjusted, strict=True):
                found[system, row] = rival, pair._replace(adjusted_p_value=p_value)
    return found


def _contest(ranking: Ranking, system: str, among: set[str]) -> Contest:
    rivals = [name for name in ranking.rates if name in among]
    pair, outcome = ranking.pair(system, rivals[0]), ranking.outcome(system, rivals)
    return Contest(rivals, ranking.rates[rivals[0]], pair, outcome, ranking.detectable(system, rivals))


def _gain(results: Results, system: str, test: str, grid: SnrGrid) -> SweepGain:
    rival = results.best_rival(system, grid.conditions, test=test)
    assert rival
    ours, theirs = ([results.score(each, row, test=test) for row in grid.levels.values()] for each in (system, rival))
    return SweepGain(grid, rival, snr_gain(grid.snrs, ours, theirs))
