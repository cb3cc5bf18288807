"""Line plots, as SVG and PDF. Matplotlib is imported only when one has to be drawn."""

import io
import logging
import warnings
from dataclasses import dataclass, field

from asrkit.runtime.cache import Cache
from asrkit.study.report.folder import fetch_files

# Okabe and Ito's colours stay distinct for colour-blind readers; the markers do the same in black and white.
_COLOURS = ["#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
_MARKERS = "os^Dv"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "asrkit",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
_MOST_TICKS = 14


@dataclass(frozen=True)
class Line:
    """One series. ``low`` and ``high``, if given, are the ends of each point's interval."""

    label: str
    x: list[float]
    y: list[float]
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Plot:
    """Lines on one pair of axes. With ``categories``, x counts through those names and points are not joined.

    Its files go by ``name``, or else by its title.
    """

    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    categories: list[str] = field(default_factory=list)
    name: str = ""


def draw(plot: Plot, cache: Cache) -> dict[str, bytes]:
    """The contents of the plot's files, by suffix."""
    return fetch_files(cache, "figure", plot, lambda: _render(plot))


def _render(plot: Plot) -> dict[str, bytes]:
    import matplotlib.style
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as caught:
        figure = Figure(figsize=(max(3.7, 0.3 * len(plot.categories)), 2.7))
        axes = figure.add_axes((0, 0, 1, 1))
        handles = []
        for index, line in enumerate(plot.lines):
            colour = _COLOURS[index % len(_COLOURS)]
            shift = (index - (len(plot.lines) - 1) / 2) * 0.6 / len(plot.lines) if plot.categories else 0
            x = [value + shift for value in line.x]
            dashes = "" if plot.categories else ["-", "--", ":"][index // len(_COLOURS) % 3]
            marker = _MARKERS[index % len(_MARKERS)] if line.low or len(x) <= _MOST_TICKS else ""
            handles += axes.plot(x, line.y, color=colour, linestyle=dashes, linewidth=1.2, marker=marker, markersize=4)
            if line.low:
                axes.vlines(x, line.low, line.high, color=colour, linewidth=0.9, alpha=0.45)
        points = sorted({value for line in plot.lines for value in line.x})
        if plot.categories:
            axes.set_xticks(points, plot.categories, rotation=30, ha="right", rotation_mode="anchor")
        elif len(points) <= _MOST_TICKS:
            axes.set_xticks(points, [f"{value:g}" for value in points])
        else:
            axes.locator_params(axis="x", integer=True)
        if any(line.low for line in plot.lines):
            top = max(axes.get_ylim()[1], 1)
            axes.set_ylim(-0.02 * top, top)
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
        axes.set_title(plot.title, fontsize=10, y=1)
        axes.grid(axis="y", color="#e3e3e3", linewidth=0.6)
        labels = [line.label for line in plot.lines]
        columns = 1 + (len(labels) - 1) // 16
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=columns)
        box = figure.get_tightbbox().padded(0.05)
        files = {}
        for suffix, date in [("svg", "Date"), ("pdf", "CreationDate")]:
            figure.savefig(buffer := io.BytesIO(), format=suffix, bbox_inches=box, metadata={date: None})
            files[suffix] = buffer.getvalue()
    if any("Glyph" in str(warning.message) for warning in caught):
        logging.getLogger(__name__).warning("the PDF figures' font lacks some letters of your names. Use the SVG files")
    return files
