"""A verdict in plain sentences."""

from asrkit.errors import listing
from asrkit.scoring.bootstrap import ENOUGH_SPEAKERS
from asrkit.scoring.ranking import POWER, Pair
from asrkit.study.run.results import Results
from asrkit.study.verdict.findings import Contest, SweepGain, Verdict, final_ranking


def heading(results: Results, system: str) -> str:
    """A leading system's name, which says if it was picked from a sweep."""
    entry = results.study.systems[system].entry
    count = sum(each.entry == entry for each in results.study.systems.values())
    return results.title(system) + f", the best of {count} in its sweep" * (count > 1)


def paragraph(results: Results, verdict: Verdict) -> str:
    """How the system does against its best rival, whether that is significant, and what could have been detected."""
    count, measure = len(results.scopes[verdict.scope]), results.study.error_rates[0].upper()
    best, name = verdict.best_rival, verdict.system
    which = "its only rival" if len(best.rivals) == 1 else f"the best of its {len(best.rivals)} rivals"
    sentences = [
        verdict.scope.capitalize() + f" (mean of {count} conditions)" * (count > 1) + f": {_claim(name, best)}.",
        f"It has {verdict.error_rate:.1%} {measure}, and {best.rival}, {which}, has {best.rival_rate:.1%}.",
        f"The difference is {_difference(best.pair)}.",
        *_other_rivals(verdict),
        _power(best),
    ]
    if baseline := verdict.best_baseline:
        standing = "it beats every one" if baseline.outcome == "better" else _claim("it", baseline)
        sentences.append(
            f"Among the baselines alone, {standing}: the best, {baseline.rival}, has {baseline.rival_rate:.1%} "
            f"({_p_value(baseline.pair)})."
        )
    sentences += [_gain(each) for each in verdict.gains]
    if results.is_oracle(name):
        sentences.append("As an oracle, it shows a bound and not a usable method.")
    return " ".join(sentences)


def by_groups(results: Results, system: str, test: str) -> str:
    """For each grouping that the study asks for, the groups with the fewest and the most errors."""
    scope, conditions = list(results.scopes.items())[-1]
    ranges = []
    for grouping in results.study.groups:
        scores = results.by_group(system, conditions, group=grouping, test=test)
        if len(order := sorted(scores, key=lambda group: scores[group].error_rate)) > 1:
            low, high = (f"{scores[group].error_rate:.1%} ({group})" for group in (order[0], order[-1]))
            ranges.append(f"from {low} to {high} by {grouping}")
    return f"Its {scope} error rate ranges {'; '.join(ranges)}." if ranges else ""


def method(results: Results, test: str) -> str:
    """What the tests rest on."""
    speakers = {each.speaker for each in results.split.whole.tests[test] if each.speaker != each.id}
    if len(speakers) >= ENOUGH_SPEAKERS:
        basis = f"The tests take the {len(speakers)} speakers as the sample."
    else:
        known = f"only {len(speakers)} speaker{'s' * (len(speakers) > 1)}" if speakers else "no named speakers"
        basis = f"With {known}, the tests take the utterances as the sample, and say nothing about other speakers."
    ranking = final_ranking(results, test)
    count, others = len(ranking.rates), len(ranking.rates) - len(ranking.own)
    pairs = (count * (count - 1) - others * (others - 1)) // 2
    return basis + (
        f" Each p-value is corrected for all {pairs} comparisons, and so for having picked the best rival."
        if pairs > 1
        else ""
    )


def _claim(name: str, contest: Contest) -> str:
    if contest.outcome == "better":
        return f"{name} is significantly better than {'every rival' if contest.rivals[1:] else contest.rival}"
    if contest.pair.significant and contest.pair.difference > 0:
        return f"{name} is significantly worse than {contest.rival}"
    if contest.outcome == "worse":
        return f"{name} is significantly worse than a rival"
    if contest.pair.significant:
        return f"{name} is significantly better than {contest.rival}, but not than every rival"
    return f"{name} does not differ significantly from {contest.rival}"


def _other_rivals(verdict: Verdict) -> list[str]:
    """The rivals that decide the outcome, where the best one does not."""
    best, tied = verdict.best_rival, verdict.ranking.tied_with(verdict.system)
    if best.outcome == "worse" and not best.pair.significant:
        ahead = [name for name in best.rivals if name not in tied and verdict.ranking.rates[name] < verdict.error_rate]
        return [f"It loses significantly to {listing(ahead, 3)}."]
    if best.outcome == "undecided" and best.pair.significant:
        return [f"It still ties with {listing([name for name in best.rivals if name in tied], 3)}."]
    return []


def _difference(pair: Pair) -> str:
    low, high = (100 * end for end in pair.interval)
    if low == high:  # Every speaker shows the same difference, so the bootstrap has no spread to go by.
        return f"{100 * pair.difference:+.1f} points ({_p_value(pair)})"
    return f"{100 * pair.difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; {_p_value(pair)})"


def _p_value(pair: Pair) -> str:
    value = pair.adjusted_p_value
    if value < 0.001:
        return "corrected p < 0.001"
    return f"corrected p = {int(1000 * value) / 1000:.3f}" if value < 0.1 else f"corrected p = {value:.2f}"


def _power(contest: Contest) -> str:
    lead = f"{100 * contest.detectable:.1f} points"
    beyond = ", which is more than the rival's error rate" * (contest.detectable > contest.rival_rate)
    return f"The smallest lead that this test set would detect {POWER:.0%} of the time is {lead}{beyond}."


def _gain(sweep: SweepGain) -> str:
    snrs = sweep.grid.snrs
    where = f"In {listing(sweep.grid.noises, 3)} from {snrs[0]:g} to {snrs[-1]:g} dB,"
    if not sweep.gain:
        return (
            f"{where} its curve shares no range of error rates with that of {sweep.rival}, so there is no gain in dB."
        )
    gain, (low, high) = sweep.gain
    return f"{where} its gain over {sweep.rival} is {gain:+.1f} dB of SNR (95% interval {low:+.1f} to {high:+.1f})."
