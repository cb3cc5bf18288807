"""What the terminal and the report start with: what differs between the systems, and the verdict on each."""

from dataclasses import dataclass

from asrkit.runtime.archive import storable
from asrkit.study.run.results import Results
from asrkit.study.verdict import sentences
from asrkit.study.verdict.differences import difference_lines
from asrkit.study.verdict.findings import leading_systems, verdicts

_MOST_SYSTEMS = 8


@storable("passage", "heading paragraphs kind")
@dataclass(frozen=True)
class Passage:
    """``kind`` is ``"differences"``, ``"verdict"`` or ``"basis"``."""

    heading: str
    paragraphs: list[str]
    kind: str


def opening(results: Results) -> list[Passage]:
    """The passages, in order."""
    passages = []
    if lines := difference_lines(results):
        passages.append(Passage("Apart from their front ends, the systems differ in:", lines, "differences"))
    elif len(results.systems) > 1:
        passages.append(Passage("The systems differ only in their front ends.", [], "differences"))
    for test in results.tests:
        systems, where = leading_systems(results, test), f" on {test}" * (len(results.tests) > 1)
        for system in systems[:_MOST_SYSTEMS]:
            paragraphs = [sentences.paragraph(results, verdict) for verdict in verdicts(results, system, test)]
            paragraphs += filter(None, [sentences.by_groups(results, system, test)])
            passages.append(Passage(f"Verdict{where}: {sentences.heading(results, system)}", paragraphs, "verdict"))
        basis = [sentences.method(results, test)] if systems else []
        if systems and results.split.name == "dev":
            basis.insert(0, "These are dev results, for choosing settings.")
        if rest := len(systems[_MOST_SYSTEMS:]):
            basis.append(f"The verdicts on {rest} more of your systems are in results.json.")
        if basis := basis + _looks(results, test):
            passages.append(Passage("", [" ".join(basis)], "basis"))
    return passages


def _looks(results: Results, test: str) -> list[str]:
    if not (count := results.looks.get(test)):
        return []
    systems = "1 system has" if count == 1 else f"{count} different systems have"
    lines = [f"In this output folder, {systems} been run on {'the test set' if test == 'test' else test}."]
    if count > len(results.systems):
        lines.append(
            f"Only {len(results.systems)} are shown, and no correction covers the others, so a system that was changed "
            "after a look at test may seem better than it is. Choose settings with --split dev."
        )
    return lines
