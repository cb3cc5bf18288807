"""What the recipes' scripts share: their command line, Markdown tables, and the rule that judges a paper's claim."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import scipy.stats

from asrkit import scoring

AS_GOOD = 0.1
"""A method is as good as its rival if it makes less than this share more errors."""


class Claim(NamedTuple):
    """That a method's figure less its rival's is under ``limit``. The difference has a 95% interval."""

    method: float
    rival: float
    interval: tuple[float, float]
    limit: float = 0.0

    @classmethod
    def of_errors(cls, method: scoring.Score, rival: scoring.Score, margin: float = 0.0) -> Self:
        """In percent. ``margin`` is a share of the rival's errors: -0.12 claims 12% fewer."""
        low, high = scoring.compare(rival, method).interval
        rates = 100 * method.error_rate, 100 * rival.error_rate
        return cls(*rates, (100 * low, 100 * high), margin * rates[1])

    @classmethod
    def of_speakers(cls, method: Sequence[float], rival: Sequence[float], limit: float = 0.0) -> Self:
        """From one value for each speaker, by Student's paired t."""
        low, high = scipy.stats.ttest_rel(method, rival).confidence_interval()
        return cls(float(np.mean(method)), float(np.mean(rival)), (low, high), limit)

    @property
    def outcome(self) -> str:
        low, high = self.interval
        return "held" if high < self.limit else "failed" if low > self.limit else "undecided"


def claims_table(claims: Mapping[str, Claim]) -> str:
    def cells(claim: Claim) -> list[str]:
        difference = "{:+.1f} [{:+.1f}, {:+.1f}]".format(claim.method - claim.rival, *claim.interval)
        return [f"{claim.method:.1f}", f"{claim.rival:.1f}", difference, claim.outcome]

    rows = {label: cells(claim) for label, claim in claims.items()}
    return table(["claim", "method", "rival", "difference", "outcome"], rows)


def table(header: Sequence[str], rows: Mapping[str, Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *([label, *cells] for label, cells in rows.items())]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n" for cells in lines)


def percent(score: scoring.Score) -> str:
    return f"{100 * score.error_rate:.1f}"


def command_line(recipe: Path, name: str) -> tuple[str, Path]:
    """The split that was asked for, and the folder of its results."""
    parser = argparse.ArgumentParser(description=f"Write tables.md and the figures in {recipe / 'results' / name}.")
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    split = parser.parse_args().split
    return split, recipe / "results" / (name if split == "test" else f"{name}-dev")


def publish(tables: Sequence[str], out: Path) -> None:
    (out / "tables.md").write_text(text := "\n".join(tables), encoding="utf-8")
    print(text)
