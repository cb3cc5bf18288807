"""How often a verdict is a false win, and how often it finds the difference that it says it could, in simulation."""

from typing import NamedTuple

import numpy as np

from asrkit.scoring.ranking import Ranking, rank
from benchmarks.harness import Bench
from benchmarks.intervals import from_counts

TRIALS = 500


class Design(NamedTuple):
    """``each`` speaker has so many utterances of so many ``words``. ``rivals`` are their true error rates."""

    speakers: int
    each: int
    words: int
    rivals: tuple[float, ...]

    def __str__(self) -> str:
        rivals = f"{len(self.rivals)} at {min(self.rivals):.0%} to {max(self.rivals):.0%}"
        return f"{self.speakers} speakers x {self.each} utterances x {self.words} words, rivals: {rivals}"


DESIGNS = [
    Design(5, 20, 35, (0.3,) * 8),
    Design(5, 20, 35, (0.3,)),
    Design(5, 20, 35, (0.3, 0.31, 0.33, 0.36, 0.4, 0.45, 0.5, 0.6)),
    Design(10, 13, 6, (0.3,) * 8),
    Design(40, 10, 1, (0.3,) * 8),
]


def study(generator: np.random.Generator, design: Design, lead: float) -> Ranking:
    """The ranking of ``mine``, which is truly ``lead`` better than the best rival, on newly drawn speakers.

    Speakers differ in size and in difficulty, errors cluster in utterances, and each system suits some speakers more.
    """
    speakers, each, words, rivals = design
    owners = np.repeat(np.arange(speakers), generator.integers(each * 3 // 4, each * 5 // 4 + 1, speakers))
    lengths = generator.integers(1, 2 * words, len(owners))
    hard = (generator.gamma(16, 1 / 16, speakers)[owners] * generator.uniform(0.6, 1.4, len(owners)) - 1) * 0.2
    scores = {}
    for name, rate in {"mine": min(rivals) - lead, **{f"rival{k}": rate for k, rate in enumerate(rivals)}}.items():
        chances = rate + hard + 0.2 * (generator.gamma(100, 1 / 100, speakers)[owners] - 1)
        scores[name] = from_counts(owners, lengths, generator.binomial(lengths, chances.clip(0, 1)))
    return rank(scores, own=["mine"])


def trial_shares(design: Design, trials: int, seed: int = 0) -> dict[str, float]:
    """With no true lead, the shares of wins and losses. Then the share of new studies that find the stated lead."""
    generator, rivals = np.random.default_rng(seed), [f"rival{k}" for k in range(len(design.rivals))]
    firsts = [study(generator, design, 0.0) for _ in range(trials)]
    outcomes, stated = zip(*((r.outcome("mine", rivals), r.detectable("mine", rivals)) for r in firsts), strict=True)
    found = [study(generator, design, lead).outcome("mine", rivals) == "better" for lead in stated]
    shares = {"false wins": outcomes.count("better") / trials, "false losses": outcomes.count("worse") / trials}
    return shares | {"found": float(np.mean(found)), "mean stated difference": float(np.mean(stated))}


def run(bench: Bench) -> None:
    for design in DESIGNS:
        shares = trial_shares(design, TRIALS, seed=1)
        bench.note(f"verdict: {design}", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
