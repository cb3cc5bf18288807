"""Where the errors are: by group of utterances, and by word and phone against the best rival."""

from collections import Counter
from dataclasses import replace

from asrkit.errors import listing
from asrkit.scoring import Score
from asrkit.scoring.bootstrap import ENOUGH_SPEAKERS
from asrkit.scoring.contrast import won_and_lost
from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.folder import file_names
from asrkit.study.report.tables import Entry, Row, Table, file_prefix, lowest, score_entry
from asrkit.study.run.results import Results
from asrkit.study.verdict.findings import leading_systems

_MOST_CONTRASTED = 3
_MOST_TOKENS = 10


def group_tables(results: Results, test: str) -> list[Table]:
    """A table for each grouping and scope."""
    tables, measure = [], results.study.error_rates[0]
    for grouping, stem in file_names(results.groups[test]).items():
        kind = "groups" if grouping in results.study.groups else "speakers"
        for scope, conditions in results.scopes.items():
            scores = {each: results.by_group(each, conditions, group=grouping, test=test) for each in results.systems}
            first = scores[results.systems[0]]
            rows = [_group_row(results, group, {each: scores[each][group] for each in scores}) for group in first]
            note = "Each group's number of utterances follows its name."
            if few := [group for group, score in first.items() if score.resampled != "speakers"]:
                which = "each group" if len(few) == len(first) else listing(few, 4)
                note += f" The intervals of {which} hold only for these speakers, who are fewer than {ENOUGH_SPEAKERS}."
            title = f"{ERROR_RATES[measure][1]} (%) by {grouping}, {scope}, on {test}"
            columns = [grouping, *map(results.title, results.systems)]
            name = f"{file_prefix(results, test)}by-{stem}-{scope}"
            tables.append(Table(name, title, note, columns, rows, kind, scope))
    return tables


def token_tables(results: Results, test: str) -> list[Table]:
    """For the user's best few systems: words and phones won and lost against the best rival, and phone errors."""
    tables, (scope, conditions) = [], list(results.scopes.items())[-1]
    for system in leading_systems(results, test)[:_MOST_CONTRASTED] or results.systems[:1]:
        rival, stem = results.best_rival(system, test=test), file_names(results.systems)[system]
        names = [system, *filter(None, [rival])]
        kinds = {ERROR_RATES[results.study.error_rates[0]][2]: [results.score(n, conditions, test=test) for n in names]}
        if results.has_phones:
            kinds["phones"] = [results.phones(name, conditions, test=test) for name in names]
        found = [_contrast(kind, names, scores) for kind, scores in kinds.items() if rival]
        found += [_confusions(names, kinds["phones"])] if "phones" in kinds else []
        for table in found:
            name, title = f"{file_prefix(results, test)}{table.name}-{stem}", f"{table.title}, {scope}, on {test}"
            tables.append(replace(table, name=name, title=title, kind="tokens", subject=system))
    return [table for table in tables if table.rows]


def _group_row(results: Results, group: str, scores: dict[str, Score]) -> Row:
    best = lowest(results, {system: score.error_rate for system, score in scores.items()})
    count = len({utterance.id for utterance in scores[results.systems[0]].utterances})
    return Row(f"{group} ({count:,})", [replace(score_entry(each), best=name in best) for name, each in scores.items()])


def _contrast(kind: str, names: list[str], scores: list[Score]) -> Table:
    won, lost = won_and_lost(*scores)
    rows = [
        Row(each.token, [*(Entry(f"{count:,}") for count in each[1:]), Entry(f"{each.change:+,}")])
        for each in [*won[:_MOST_TOKENS], *lost[:_MOST_TOKENS][::-1]]
    ]
    note = "Each one's errors, with an insertion counted against what was inserted. The changes are not tested."
    title = f"{kind.capitalize()} that {names[0]} wins and loses against {names[1]}"
    return Table(f"{kind}-won", title, note, [kind[:-1], "said", *names, "change"], rows)


def _confusions(names: list[str], scores: list[Score]) -> Table:
    counts: list[Counter[tuple[str, str]]] = [score.confusions() for score in scores]
    rows = [
        Row(f"{said or '(inserted)'} as {heard or '(deleted)'}", [Entry(f"{each[said, heard]:,}") for each in counts])
        for (said, heard), _ in counts[0].most_common(2 * _MOST_TOKENS)
    ]
    note = "The phones are those of the recognised words in the lexicon."
    return Table("phone-confusions", f"The commonest phone errors of {names[0]}", note, ["phones", *names], rows)
