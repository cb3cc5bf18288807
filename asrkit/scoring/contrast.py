"""Which words, or phones, one system gets right more often than another."""

from collections import Counter
from typing import NamedTuple

from asrkit.scoring.scores import Score


class TokenErrors(NamedTuple):
    """How often a token was ``said``, and each system's errors on it. An insertion counts against what was inserted."""

    token: str
    said: int
    errors: int
    rival_errors: int

    @property
    def change(self) -> int:
        """Negative if the system has fewer errors. Over all tokens, these sum to the difference in errors."""
        return self.errors - self.rival_errors


def won_and_lost(system: Score, rival: Score) -> tuple[list[TokenErrors], list[TokenErrors]]:
    """The tokens on which the system has fewer errors, and those on which it has more, largest change first."""
    said = Counter(token for utterance in system.utterances for token in utterance.reference.split())
    ours, theirs = _errors(system), _errors(rival)
    tokens = [TokenErrors(token, said[token], ours[token], theirs[token]) for token in sorted(ours | theirs)]
    tokens.sort(key=lambda each: -abs(each.change))
    return [each for each in tokens if each.change < 0], [each for each in tokens if each.change > 0]


def _errors(score: Score) -> Counter[str]:
    errors: Counter[str] = Counter()
    for (said, heard), count in score.confusions().items():
        errors[said or heard] += count
    return errors
