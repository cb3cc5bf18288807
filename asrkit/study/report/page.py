"""The report: one self-contained HTML file."""

import functools
import importlib.metadata
import json
import platform
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from asrkit.chain import Chain
from asrkit.runtime.cache import file_digest
from asrkit.scoring import Score
from asrkit.study.inspection.examples import examples_html
from asrkit.study.report.opening import Passage
from asrkit.study.report.plain_text import caption
from asrkit.study.report.tables import Table
from asrkit.study.run.results import Results
from asrkit.study.templating import page_templates
from asrkit.study.verdict.findings import leading_systems

TEMPLATES = Path(__file__).parent / "templates"

_MATRIX_TOKENS = 14
_WORST_UTTERANCES = 10
_SHOWN_STEPS = 200
_LIBRARIES = [
    "asrkit",
    "numpy",
    "scipy",
    "numba",
    "soundfile",
    "soxr",
    "PyWavelets",
    "jiwer",
    "matplotlib",
    "pystoi",
    "pesq",
]


@functools.cache
def templates() -> Any:
    """The Jinja environment of the report's templates."""
    environment = page_templates(TEMPLATES)
    environment.filters["percent"] = lambda rate, sign="": f"{100 * rate:{sign}.1f}"
    environment.filters["p"] = lambda value: "<0.001" if value < 0.001 else f"{value:.3f}"
    environment.filters["plain"] = lambda value: (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
    environment.globals["caption"] = caption
    return environment


def as_html(
    results: Results, passages: list[Passage], tables: list[Table], figures: dict[str, dict[str, bytes]]
) -> str:
    """``figures`` holds each figure's files, by the stem of their names."""
    study = results.study
    decoding = dict.fromkeys(results.systems, 0.0)
    for key, cell in results.cells.items():
        decoding[key.system] += cell.seconds
    drawings = {name: files["svg"].decode() for name, files in figures.items()}
    return (
        templates()
        .get_template("report.html")
        .render(
            results=results,
            study=study,
            tables=tables,
            passages=passages,
            examples=examples_html(results),
            featured=_featured(results),
            figures={name: svg[svg.index("<svg") :] for name, svg in drawings.items()},
            numbers={key: number for number, key in enumerate(results.cells)},
            opening=_opening_cell(results),
            spelt_out=_spelt_out,
            matrix=confusion_matrix,
            worst=_WORST_UTTERANCES,
            shown_steps=_SHOWN_STEPS,
            decoding=decoding,
            command=shlex.join(["asrkit", "study", str(study.path), "--out", "DIR", "--split", results.split.name]),
            files={path: file_digest(path)[:16] for path in study.inputs()},
            versions=versions(),
        )
    )


def confusion_matrix(score: Score) -> dict[str, Any]:
    """Counts for the tokens most often confused, then all others together, then the empty side ``""``.

    ``None`` stands for the others. Each count comes with its share of the row, from 0 to 9, for shading.
    """
    counts = score.confusions(correct=True)
    involved: Counter[str] = Counter()
    for (reference, hypothesis), count in counts.items():
        for token in {reference, hypothesis} - {""}:
            involved[token] += count * (reference != hypothesis)
    kept = {token for token, _ in involved.most_common(_MATRIX_TOKENS)} | {""}
    merged: Counter[tuple[str | None, str | None]] = Counter()
    for (reference, hypothesis), count in counts.items():
        if reference in kept or hypothesis in kept:
            merged[reference if reference in kept else None, hypothesis if hypothesis in kept else None] += count
    tokens: list[Any] = [*sorted(kept - {""}), *[None] * (len(involved) > _MATRIX_TOKENS), ""]
    rows = []
    for token in tokens:
        row = [merged[token, other] for other in tokens]
        rows.append((token, [(count, round(9 * (count / max(sum(row), 1)) ** 0.5)) for count in row]))
    return {"tokens": tokens, "rows": rows}


def _featured(results: Results) -> set[str | None]:
    """The systems whose own tables are not folded away: the user's best, and its best rival."""
    leaders = [(system, test) for test in results.tests for system in leading_systems(results, test)[:1]]
    return {name for system, test in leaders for name in (system, results.best_rival(system, test=test))}


def _opening_cell(results: Results) -> int:
    """The number of the first cell with enough errors to fill the browser, or else of the one with most."""
    errors = [results.score(key.system, key.condition, test=key.test).sentence_errors for key in results.cells]
    return max(range(len(errors)), key=lambda number: min(errors[number], _WORST_UTTERANCES))


def _spelt_out(chain: Chain[Any]) -> str:
    """A chain with every option, as defaults may differ in another version."""
    options = [", ".join(f"{name}={value!r}" for name, value in stage.options().items()) for stage in chain]
    return " | ".join(stage.name + f"({text})" * bool(text) for stage, text in zip(chain, options, strict=True))


@functools.cache
def versions() -> dict[str, str]:
    """The software that results depend on."""
    found = {"Python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[name] = importlib.metadata.version(name)
    return found
