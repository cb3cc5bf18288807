"""A study's results: each cell's hypotheses, and the scores, means and paired tests that follow from them."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrkit import scoring
from asrkit.corpus import Corpus
from asrkit.corpus.attributes import Groups
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.language.lexicon import Lexicon
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.scoring import Comparison, Score
from asrkit.scoring.ranking import Ranking, rank
from asrkit.study.measures import ERROR_RATES, Means
from asrkit.study.measures.error_rates import load_lexicon, phone_score, spelt_score
from asrkit.study.run.combinations import combinations, without_combinations
from asrkit.study.run.file import Study
from asrkit.study.run.labels import short_labels
from asrkit.study.run.splits import Split

Conditions = str | Iterable[str] | None


class Key(NamedTuple):
    """The names that identify a cell."""

    system: str
    condition: str
    test: str


@dataclass
class Cell:
    """One system on one test set under one condition.

    ``hypotheses`` is by seed, then id. ``values`` is by signal measure: the means of each fold and seed.
    """

    hypotheses: dict[int, dict[str, str]] = field(default_factory=dict)
    values: dict[str, list[Means | None]] = field(default_factory=dict)
    seconds: float = 0.0


@dataclass(frozen=True)
class Training:
    """One system's training, on one fold with one seed."""

    history: list[dict[str, Any]]
    summary: dict[str, Any]
    seconds: float


@dataclass(repr=False)
class Results:
    """Wherever a method takes ``conditions``, they are pooled: give a condition's name or label, a sweep's name, a list
    of those, or ``None`` for all. ``test`` is needed only if there are several, and ``measure`` defaults to the first.
    """

    study: Study
    split: Split
    cells: dict[Key, Cell]
    trainings: dict[str, list[Training]]
    warnings: list[str]
    cache: Cache
    looks: dict[str, int] = field(default_factory=dict)  # How many systems each test set has met in the output folder.
    groups: dict[str, dict[str, Groups]] = field(default_factory=dict)  # By test set, and then grouping.
    _scores: dict[tuple[str, tuple[str, ...], str, str], Score] = field(default_factory=dict, init=False)
    _tested: dict[tuple[str, str], dict[tuple[str, str], Comparison]] = field(default_factory=dict, init=False)
    _rankings: dict[tuple[Any, ...], Ranking] = field(default_factory=dict, init=False)

    @property
    def systems(self) -> list[str]:
        """The systems' names. The first is the baseline."""
        return list(self.study.systems)

    @property
    def conditions(self) -> list[str]:
        """The conditions' names, such as ``white snr=10``."""
        return list(self.study.conditions)

    @property
    def degraded(self) -> list[str]:
        """The conditions that change the audio."""
        return [name for name, condition in self.study.conditions.items() if len(condition.value)]

    @property
    def tests(self) -> list[str]:
        """The test sets' names."""
        return list(self.split.whole.tests)

    def score(
        self, system: str, conditions: Conditions = None, *, test: str | None = None, measure: str | None = None
    ) -> Score:
        """A system's errors, pooled over folds, seeds and ``conditions``."""
        keys, measure = self._keys(system, conditions, test), measure or self.study.error_rates[0]
        if measure not in ERROR_RATES:
            raise unknown("error rate", measure, ERROR_RATES)
        if measure == "per" and measure not in self.study.error_rates:
            raise AsrkitError('the phone error rate needs "per" among the study\'s measures. Add it')
        known = system, tuple(key.condition for key in keys), keys[0].test, measure
        if known not in self._scores:
            if len(keys) > 1:
                parts = [self.score(system, key.condition, test=key.test, measure=measure) for key in keys]
            else:
                reference, runs = self.split.whole.tests[keys[0].test], self.cells[keys[0]].hypotheses.values()
                parts = [self._scored(reference, run, measure) for run in runs]
            pooled = scoring.pool(parts)
            self._scores[known] = type(parts[0])(pooled.utterances, pooled.normalisation, pooled.missing)
        return self._scores[known]

    def compare(
        self,
        baseline: str,
        system: str,
        conditions: Conditions = None,
        *,
        test: str | None = None,
        measure: str | None = None,
    ) -> Comparison:
        """The paired test between any two systems, not corrected for other comparisons."""
        conditions = self._conditions(conditions)
        return scoring.compare(
            *(self.score(name, conditions, test=test, measure=measure) for name in (baseline, system))
        )

    def ranking(self, conditions: Conditions = None, *, test: str | None = None, measure: str | None = None) -> Ranking:
        """All systems in order of error rate, with the corrected test of every pair."""
        keys, measure = self._keys(self.systems[0], conditions, test), measure or self.study.error_rates[0]
        if (known := (*keys, measure)) not in self._rankings:
            names = [key.condition for key in keys]
            scores = {system: self.score(system, names, test=test, measure=measure) for system in self.systems}
            self._rankings[known] = rank(scores, self.study.own, filter(self.is_oracle, self.systems))
        return self._rankings[known]

    def rivals(self, system: str) -> list[str]:
        """The systems that one has to beat: all but oracles, combinations and, if others remain, its own sweep."""
        if system not in self.study.systems:
            raise unknown("system", system, self.systems)
        pool = self.systems if system in combinations(self.study) else without_combinations(self.study).systems
        others = [name for name in pool if name != system and not self.is_oracle(name)]
        return [name for name in others if self.study.systems[name].entry != self.study.systems[system].entry] or others

    def best_rival(
        self, system: str, conditions: Conditions = None, *, test: str | None = None, measure: str | None = None
    ) -> str | None:
        """The rival with fewest errors, if there is any. By default that is in the degraded conditions, if any."""
        names = self._conditions(self.degraded or None if conditions is None else conditions)
        rates = {name: self.score(name, names, test=test, measure=measure).error_rate for name in self.rivals(system)}
        return min(rates, key=rates.__getitem__, default=None)

    def by_group(
        self,
        system: str,
        conditions: Conditions = None,
        *,
        group: str,
        test: str | None = None,
        measure: str | None = None,
    ) -> dict[str, Score]:
        """A system's score in each group of one of the study's ``groups``."""
        if group not in (groupings := self.groups[self.test_name(test)]):
            raise unknown("grouping of this study", group, groupings)
        return self.score(system, conditions, test=test, measure=measure).by_group(groupings[group])

    @property
    def has_phones(self) -> bool:
        """Whether a lexicon is there for :meth:`phones`."""
        return any(isinstance(each.value.lexicon, Path) for each in self.study.systems.values())

    def phones(self, system: str, conditions: Conditions = None, *, test: str | None = None) -> Score:
        """The score in phones: that of ``per`` if the study has it, and else by each word's first pronunciation."""
        if not self.has_phones:
            raise AsrkitError("phones need a lexicon, and no system of the study has one. Give one in [recogniser]")
        if "per" in self.study.error_rates:
            return self.score(system, conditions, test=test, measure="per")
        return spelt_score(self.score(system, conditions, test=test, measure="wer"), self._lexicon)

    def test_name(self, test: str | None) -> str:
        """The test set that ``test`` means."""
        if test is None and len(self.tests) > 1:
            raise AsrkitError(f"the study has several test sets. Choose one with test=: {listing(self.tests)}")
        if test is not None and test not in self.tests:
            raise unknown("test set", test, self.tests)
        return test or self.tests[0]

    def values(
        self, system: str, conditions: Conditions = None, *, measure: str, test: str | None = None
    ) -> dict[str, float]:
        """A signal measure's numbers, averaged over folds, seeds and ``conditions``."""
        return {name: mean for name, (mean, _) in self.means(system, conditions, measure=measure, test=test).items()}

    def means(self, system: str, conditions: Conditions = None, *, measure: str, test: str | None = None) -> Means:
        """As :meth:`values`, each with its count of utterances. A number that any of the conditions lacks has none."""
        if measure not in self.study.signal_measures:
            raise unknown("signal measure of this study", measure, self.study.signal_measures)
        cells = [self.cells[key].values[measure] for key in self._keys(system, conditions, test)]
        if any(None in cell for cell in cells):
            return {}
        runs, means = [run for cell in cells for run in cell if run], {}
        for name in dict.fromkeys(name for run in runs for name in run):
            if all(any(run and name in run for run in cell) for cell in cells):
                values, counts = zip(*(run[name] for run in runs if name in run), strict=True)
                means[name] = float(np.average(values, weights=counts)), sum(counts)
        return means

    @functools.cached_property
    def labels(self) -> dict[str, str]:
        """Each condition's short name in tables and figures, such as ``cafe 10 dB``."""
        return short_labels(self.study.conditions)

    @property
    def scopes(self) -> dict[str, list[str]]:
        """The conditions that a verdict pools: the ``clean`` ones and the ``degraded`` ones, where there are any."""
        degraded = self.degraded
        found = {"clean": [name for name in self.conditions if name not in degraded], "degraded": degraded}
        return {scope: names for scope, names in found.items() if names}

    @functools.cached_property
    def rows(self) -> dict[str, list[str]]:
        """The conditions in each row of a table: every condition, a mean after each sweep, and the overall mean."""
        rows: dict[str, list[str]] = {}

        def add_mean(name: str, members: list[str]) -> None:
            if len(members) > 1 and members not in rows.values():
                while name in self.study.conditions or name in rows:
                    name += "'"
                rows[name] = members

        for entry, members in self._entries.items():
            rows |= {name: [name] for name in members}
            add_mean(f"{entry}, mean", members)
        add_mean("all degraded, mean", self.degraded)
        return rows

    def against_baseline(self, test: str, measure: str) -> dict[tuple[str, str], Comparison]:
        """The test of each (system, row). Holm's correction runs over the table's cells, and apart over its means."""
        if (test, measure) not in self._tested:
            baseline, *others = self.systems
            score = functools.partial(self.score, test=test, measure=measure)
            tested: dict[tuple[str, str], Comparison] = {}
            for means in (False, True):
                places = [(system, row) for row in self.rows for system in others if (len(self.rows[row]) > 1) == means]
                pairs = [(score(baseline, self.rows[row]), score(system, self.rows[row])) for system, row in places]
                tested |= zip(places, scoring.compare_all(pairs), strict=True)
            self._tested[test, measure] = tested
        return self._tested[test, measure]

    def is_oracle(self, system: str) -> bool:
        """Whether a system decodes with something that it could not know in use, such as the clean audio."""
        return any(training.summary.get("oracle") for training in self.trainings[system])

    def title(self, system: str) -> str:
        """A system's name as it is shown, which says if it uses an oracle."""
        return system + " (oracle)" * self.is_oracle(system)

    def fingerprint(self) -> str | None:
        """A hash of everything in the results."""
        return self._fingerprint

    def __repr__(self) -> str:
        return f"<Results of {self.study.path}: {len(self.cells)} cells>"

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        corpora = [corpus for _, corpus in self.split.corpora()]
        grid = [self.study.systems, self.study.conditions, self.study.plugins]
        source = [str(self.study.path), self.study.text, self.split.name, [corpus.name for corpus in corpora]]
        measures = [(name, each.title, each.higher_is_better) for name, each in self.study.signal_measures.items()]
        return fingerprint(
            source, grid, measures, corpora, self.cells, self.trainings, self.warnings, self.looks, self.groups
        )

    @functools.cached_property
    def _entries(self) -> Mapping[str, list[str]]:
        entries: dict[str, list[str]] = {}
        for name, condition in self.study.conditions.items():
            entries.setdefault(condition.entry, []).append(name)
        return entries

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        lexicons = (each.value.lexicon for each in self.study.systems.values())
        path = next(each for each in lexicons if isinstance(each, Path))
        return load_lexicon(path, self.cache)

    def _scored(self, reference: Corpus, hypotheses: dict[str, str], measure: str) -> Score:
        unit, phones = ERROR_RATES[measure][0], measure == "per"
        chosen = None if phones else self.study.normalise
        score = scoring.score(
            reference,
            hypotheses,
            unit,
            case_sensitive=phones,
            language=self.study.language,
            remove_punctuation=chosen == "punctuation",
            normalise=None if chosen in ("none", "punctuation") else chosen,
        )
        return phone_score(score, self._lexicon) if phones else score

    def _conditions(self, conditions: Conditions) -> list[str]:
        names = []
        for name in (
            self.conditions if conditions is None else [conditions] if isinstance(conditions, str) else conditions
        ):
            if name not in self.study.conditions and name not in self._entries:
                name = next((full for full, label in self.labels.items() if label == name), name)
            if name not in self.study.conditions and name not in self._entries:
                raise unknown("condition", name, {*self.conditions, *self._entries})
            names += [name] if name in self.study.conditions else self._entries[name]
        if not names:
            raise AsrkitError("there are no conditions to pool. Name at least one")
        return list(dict.fromkeys(names))

    def _keys(self, system: str, conditions: Conditions, test: str | None) -> list[Key]:
        if system not in self.study.systems:
            raise unknown("system", system, self.systems)
        test = self.test_name(test)
        return [Key(system, name, test) for name in self._conditions(conditions)]
