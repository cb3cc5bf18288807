"""Every file of a study's output folder."""

from dataclasses import replace

from asrkit.corpus.manifests.common import collector_paused
from asrkit.runtime import progress
from asrkit.study.report.contents import contents, main_tables
from asrkit.study.report.drawing import Plot, draw
from asrkit.study.report.figures import error_plots, nmse_plots, training_plot
from asrkit.study.report.folder import fetch_files, file_names
from asrkit.study.report.latex import as_latex
from asrkit.study.report.page import TEMPLATES, as_html, templates, versions
from asrkit.study.report.plain_text import as_markdown, as_text, passage_text
from asrkit.study.report.records import record_files
from asrkit.study.report.tables import file_prefix
from asrkit.study.run.results import Results

ALWAYS_WRITTEN = ["results.json", "results.csv", "report.html"]
_NOTEBOOK_FIGURES = 4


def format_results(results: Results, width: int = 120) -> str:
    """The verdicts and the main tables as plain text, for a terminal that is ``width`` characters wide."""
    passages, tables = contents(results)
    parts = [passage_text(passage, width) for passage in passages]
    return "\n\n".join(parts + [as_text(table, width) for table in main_tables(results, tables)])


def notebook_view(results: Results) -> str:
    """The verdicts, curves and main tables, as a fragment of HTML."""
    passages, tables = contents(results)
    plots = [plot for name, plot in _plots(results).items() if name != "training"][:_NOTEBOOK_FIGURES]
    drawings = [draw(plot, results.cache)["svg"].decode() for plot in plots]
    figures = [svg[svg.index("<svg") :] for svg in drawings]
    shown = main_tables(results, tables)
    return str(templates().get_template("notebook.html").render(passages=passages, tables=shown, figures=figures))


def output_files(results: Results) -> dict[str, bytes]:
    """The contents of each file, by its path in the folder. Unchanged results are not scored or drawn again."""
    inputs = [results, sorted(TEMPLATES.iterdir()), versions()]
    return fetch_files(results.cache, "report", inputs, lambda: _render(results))


@collector_paused()
def _render(results: Results) -> dict[str, bytes]:
    (passages, tables), texts = contents(results), record_files(results)
    for table in tables:
        for intervals in {False, table.has_intervals}:
            stem = f"tables/{table.name}" + "-intervals" * intervals
            texts |= {f"{stem}.md": as_markdown(table, intervals), f"{stem}.tex": as_latex(table, intervals)}
    with progress.held_warnings() as warnings:
        figures = {name: draw(plot, results.cache) for name, plot in _plots(results).items()}
    progress.warn(dict.fromkeys(warnings))
    texts["report.html"] = as_html(results, passages, tables, figures)
    drawn = {f"figures/{name}.{suffix}": data for name, files in figures.items() for suffix, data in files.items()}
    return {name: text.encode() for name, text in texts.items()} | drawn


def _plots(results: Results) -> dict[str, Plot]:
    plots = {
        f"{file_prefix(results, test)}{measure}-{plot.name or plot.title}": (
            replace(plot, title=f"{plot.title}, on {test}") if len(results.tests) > 1 else plot
        )
        for test in results.tests
        for measure in [*results.study.error_rates, "nmse"]
        for plot in (nmse_plots(results, test) if measure == "nmse" else error_plots(results, test, measure))
    }
    names = file_names(plots)
    return {names[name]: plot for name, plot in plots.items()} | {"training": training_plot(results)}
