"""Error rates with their counts, intervals and alignments, and paired tests between systems."""

from asrkit.scoring.alignment import Alignment, count_errors
from asrkit.scoring.comparison import Comparison, compare, compare_all, holm
from asrkit.scoring.normalisation import Normalisation
from asrkit.scoring.scorer import score
from asrkit.scoring.scores import Score, pool

__all__ = [
    "Alignment",
    "Comparison",
    "Normalisation",
    "Score",
    "compare",
    "compare_all",
    "count_errors",
    "holm",
    "pool",
    "score",
]
