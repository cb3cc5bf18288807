"""The groups that a study breaks its test sets into."""

from collections.abc import Sequence

from asrkit.corpus.attributes import Groups, corpus_attributes, find_groups
from asrkit.study.run.splits import Split
from asrkit.study.run.steps import located

_MOST_UNASKED_SPEAKERS = 40


def study_groups(asked: Sequence[str], split: Split) -> dict[str, dict[str, Groups]]:
    """By test set and then grouping. A few speakers are always told apart, since one of them may hold most errors."""
    found = {}
    for test, corpus in split.whole.tests.items():
        ids, speakers = [each.id for each in corpus], {e.id: e.speaker for e in corpus if e.speaker != e.id}
        with located(f"groups: {corpus.name}"):
            attributes = corpus_attributes(corpus) if asked else {}
            found[test] = {name: find_groups(attributes, name, ids) for name in asked}
        if "speaker" not in map(str.lower, asked) and 1 < len(set(speakers.values())) <= _MOST_UNASKED_SPEAKERS:
            found[test]["speaker"] = find_groups({"speaker": speakers.copy}, "speaker", ids)
    return found
