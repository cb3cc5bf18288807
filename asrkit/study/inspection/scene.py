"""An utterance under one condition, with a panel for each system, as a piece of HTML."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asrkit.chain import Stage
from asrkit.dsp import pictures
from asrkit.errors import AsrkitError
from asrkit.scoring.notebook import COLOURS, alignment_html
from asrkit.study.inspection import charts
from asrkit.study.inspection.rows import CHANGE, Painter
from asrkit.study.inspection.subject import Hearing, Subject
from asrkit.study.inspection.trace import Trace
from asrkit.study.inspection.words import Window, timed_words
from asrkit.study.run.steps import located
from asrkit.study.templating import page_templates

TEMPLATES = Path(__file__).parent / "templates"
LONGEST = 20.0
"""The seconds of an utterance that are shown."""

_NAMED = "pretrained", "frontend", "test_frontend", "acoustic", "adapt", "weights"


def scene_html(
    subject: Subject, condition: str, systems: Sequence[str], start: float = 0, compact: bool = False
) -> str:
    """From ``start`` seconds on. It is cached, so that no recogniser is loaded for a scene that has been drawn."""
    hearings = [subject.hearing(name, condition) for name in systems]
    trainings = [step.result[1:] for name in systems if (step := subject.system(name).training)]
    shown = [(each.system, each.decoded, each.score.utterances, each.speaker.fingerprint()) for each in hearings]
    settings = [subject.study.systems[name].value for name in systems]
    inputs = [shown, trainings, settings, subject.id, subject.utterance.words, condition, start, compact]

    def draw() -> str:
        return _draw(subject, condition, hearings, start, compact)

    if not all(digest for _, digest in trainings) or not all(each[-1] for each in shown):
        return draw()
    return subject.cache.fetch("inspection", [inputs, sorted(TEMPLATES.iterdir())], draw)


def render(template: str, **values: Any) -> str:
    """A template of this package. Values are escaped."""
    return _environment().get_template(template).render(**values)


def _draw(subject: Subject, condition: str, hearings: list[Hearing], start: float, compact: bool) -> str:
    traces = []
    for hearing in hearings:
        with located(f"{hearing.system}, {condition}"):
            traces.append(subject.trace(hearing))
    seconds = max(map(_seconds, traces))
    if start and start >= seconds:
        raise AsrkitError(f"{subject.id} lasts {seconds:.2f} s, so it cannot be shown from {start:g} s")
    window = Window(start, min(start + LONGEST, seconds))
    best = max((each.reference for each in traces if each.reference), key=lambda each: each.fit, default=None)
    painter, panels, last = Painter(window, compact), [], None
    for hearing, trace in zip(hearings, traces, strict=True):
        # Systems at different sample rates are given different noise.
        given, alignment = (trace.rate, trace.audio.rate), hearing.score.utterances[0]
        training, settings = subject.system(hearing.system).training, subject.study.systems[hearing.system].value
        panels.append(
            {
                "inputs": painter.inputs(trace) if given != last else [],
                "name": hearing.system + " (oracle)" * bool(training and training.result[1].get("oracle")),
                "settings": {key: value for key, value in settings.describe().items() if value and key in _NAMED},
                "score": hearing.score,
                "alignment": alignment_html(alignment),
                "rows": painter.steps(trace.streams[0][: trace.shared], trace) + painter.extended(trace),
                "streams": _streams(trace, painter),
                "words": timed_words(
                    alignment, hearing.score.normalisation, best.words if best else None, trace.hypothesis, window
                ),
                "borrowed": trace.hypothesis is None,
                "noises": list(map(charts.noise_chart, trace.noises)),
            }
        )
        last = given
    ticks = [(window.share(each), f"{each:g}") for each in charts.ticks(*window, 12)]
    chain = " | ".join(map(_with_options, subject.study.conditions[condition].value))
    return render("scene.html", panels=panels, ticks=ticks, window=window, seconds=seconds, chain=chain)


def _with_options(stage: Stage) -> str:
    """Its defaults too, since an SNR is worth knowing even if it is the usual one."""
    options = ", ".join(f"{name}={value!r}" for name, value in stage.options().items() if value is not None)
    return stage.name + f"({options})" * bool(options)


def _seconds(trace: Trace) -> float:
    return max(trace.audio.seconds, *(steps[-1].after.seconds if steps else 0 for steps in trace.streams))


def _streams(trace: Trace, painter: Painter) -> list[dict[str, Any]]:
    """Each stream's name, share of the weight and rows. A compact scene has only the last of the rows."""
    if len(trace.streams) == 1:
        return []
    streams = []
    for number, steps in enumerate(trace.streams):
        band, own = steps[-1].after.layout.band, steps[trace.shared :]
        streams.append(
            {
                "name": f"{band[0] / 1000:g} to {band[1] / 1000:g} kHz" if band else f"stream {number + 1}, full band",
                "share": None if trace.weights is None else float(trace.weights[number] / trace.weights.sum()),
                "earlier": [] if painter.compact else painter.steps(own[:-1], trace),
                "rows": painter.steps(own[-1:], trace),
            }
        )
    return streams


@functools.cache
def _environment() -> Any:
    environment = page_templates(TEMPLATES)
    environment.filters["percent"] = lambda share: f"{100 * share:.2f}%"
    environment.globals.update(pictures=pictures, charts=charts, colours=COLOURS, change=CHANGE)
    return environment
