"""A study's results as a notebook shows them, and as a data frame."""

from typing import Any

from asrkit.errors import AsrkitError
from asrkit.study.report.outputs import notebook_view
from asrkit.study.report.records import flattened, records
from asrkit.study.run.results import Results
from asrkit.study.verdict.findings import Verdict, verdicts


class StudyResults(Results):
    """:class:`Results`, with the views that the report's code makes of them."""

    def verdict(self, system: str, *, test: str | None = None) -> dict[str, Verdict]:
        """A system against its best rival, by scope: ``"clean"`` and ``"degraded"``."""
        return {each.scope: each for each in verdicts(self, system, self.test_name(test))}

    def to_frame(self, group: str | None = None) -> Any:
        """A pandas data frame like results.csv, or with a row for each ``group`` of each cell."""
        try:
            import pandas
        except ImportError:
            raise AsrkitError("a data frame needs pandas. Run: pip install pandas") from None
        if group is None:
            return pandas.DataFrame(map(flattened, records(self).values()))
        return pandas.DataFrame(
            flattened(key._asdict() | {"label": self.labels[key.condition], "group": name} | score.to_dict())
            for key in self.cells
            for name, score in self.by_group(key.system, key.condition, group=group, test=key.test).items()
        )

    def _repr_html_(self) -> str:
        return notebook_view(self)
