"""The report, tables and figures of one study whose names and words are full of markup."""

import csv
import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from asrkit import run_study
from asrkit.study import format_results
from asrkit.study.report.latex import as_latex
from asrkit.study.report.plain_text import as_markdown, as_text
from asrkit.study.report.tables import Entry, Row, Table

SYSTEM = "</pre><script>document.title=1</script>"
CONDITION = "=1+1 | $a_b$ & 50% ../x"
WORD = "<i>one</i>"
PROBE = """<script>
document.querySelector('[data-cell="5"]').click();
const shown = () => [...document.querySelectorAll(".cell")].filter((cell) => cell.offsetHeight);
const texts = (selector, root = document) => [...root.querySelectorAll(selector)].map((each) => each.textContent);
const found = { title: document.title, scripts: document.scripts.length, columns: texts("#table-wer th:is(thead *)") };
found.clicked = shown().map((cell) => texts("h3", cell)[0]);
found.words = texts(".matrix th", shown()[0]);
found.worst = texts(".utterance", shown()[0]).length;
found.rates = texts("#table-wer td a");
menus[2].selectedIndex = 0;
menus[2].dispatchEvent(new Event("change"));
found.chosen = shown().map((cell) => texts("h3", cell)[0]);
found.figures = [...document.querySelectorAll(".figures svg")].map((svg) => svg.getBoundingClientRect().width > 200);
found.overflow = document.documentElement.scrollWidth > innerWidth;
document.body.textContent = JSON.stringify(found);
</script>"""


@pytest.fixture(scope="module")
def done(few_digits, tmp_path_factory):
    folder = shutil.copytree(few_digits, tmp_path_factory.mktemp("report"), dirs_exist_ok=True)
    for text in folder.glob("*/text"):
        text.write_text(text.read_text().replace(" one", f" {WORD}"))
    (folder / "study.toml").write_text(f"""
        data = {{ train = "train", test = "test" }}
        recogniser = {{ iterations = 4, states = 5 }}
        systems = {{ mfcc = "mfcc | deltas", "{SYSTEM}" = "mfcc | cms | deltas" }}
        conditions = {{ clean = "", "{CONDITION}" = "noise(snr=[10, -5])" }}
    """)
    return run_study(folder / "study.toml", folder / "out"), folder / "out"


def test_the_report_needs_no_other_file(done):
    page = (done[1] / "report.html").read_text()
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:href="|src="|url\()([^")]*)', page))
    assert page.count("<script>") == 2 and WORD not in page and html.escape(WORD) in page


def test_the_report_works_in_a_browser(done, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    results, out = done
    (page := tmp_path / "report.html").write_text((out / "report.html").read_text() + PROBE)
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--no-proxy-server"]
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", "--window-size=700,900"]
    dom = subprocess.run([browser, *options, *offline, "--dump-dom", page.as_uri()], capture_output=True, timeout=120)
    found = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom.stdout.decode())[1]))
    assert (found["title"], found["scripts"]) == ("study: asrkit study", 3)
    assert found["columns"] == ["condition", "mfcc", SYSTEM]
    assert (found["clicked"], found["chosen"]) == ([f"{SYSTEM}, {CONDITION} -5 dB"], [f"{SYSTEM}, clean"])
    assert WORD in found["words"]
    assert found["worst"] == min(10, results.score(SYSTEM, f"{CONDITION} snr=-5").sentence_errors) > 0
    rates = [results.score(system, row).error_rate for row in results.rows.values() for system in results.systems]
    assert [text.rstrip("*") for text in found["rates"]] == [f"{100 * rate:.1f}" for rate in rates]
    assert found["figures"] == [True, True] and not found["overflow"]


def test_figures_show_names_as_text(done):
    (svg,) = (done[1] / "figures").glob("wer-*.svg")
    assert {SYSTEM, CONDITION, "SNR (dB)"} <= set(ElementTree.parse(svg).getroot().itertext())
    assert svg.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_names_become_neither_formulas_nor_paths(done):
    with (done[1] / "results.csv").open(newline="") as file:
        assert [row["condition"] for row in csv.DictReader(file)][:2] == ["clean", f"'{CONDITION} snr=10"]
    assert len(list(done[1].glob("hypotheses/*/*.txt"))) == len(list(done[1].parent.rglob("*.txt"))) == 6


def test_marks_follow_the_corrected_tests(done):
    results, _ = done
    lines, tested = format_results(results).splitlines(), results.against_baseline("test", "wer")
    for row, conditions in results.rows.items():
        alone = results.compare("mfcc", SYSTEM, conditions)
        assert alone.p_value == tested[SYSTEM, row].p_value <= tested[SYSTEM, row].adjusted_p_value
        label = results.labels.get(row, row)
        assert ("*" in next(line for line in lines if line.startswith(label))) == tested[SYSTEM, row].significant


def table(*names):
    entries = [Entry("12.5", "[10.0, 15.0]", "better", True)] * len(names)
    return Table("wer", "WER (%)", "", ["condition", *names], [Row(name, entries) for name in names])


def test_markup_is_escaped_in_latex_and_markdown():
    awkward = table(r"\input{x} a_b 5% $&#~^", "[1] *x* <b>|")
    latex = as_latex(awkward, False)
    assert r"\textbackslash{}input\{x\} a\_b 5\% \$\&\#\textasciitilde{}\textasciicircum{} & \textbf{12.5}$^*$" in latex
    assert "\n" + r"{[}1] {*}x{*} \textless{}b\textgreater{}\textbar{} & " in latex
    assert r"| \[1\] \*x\* \<b\>\| | **12.5**\* [10.0, 15.0] |" in as_markdown(awkward, True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_latex_tables_compile_and_fit_a_page_of_two_columns(tmp_path):
    tables = (
        table("cms", "α=0.5 Δ µ"),
        table(r"\input{x} 5% $&#~^", "[1] *x*", *(f"my_mask depth={n}" for n in range(5))),
    )
    floats = "".join(as_latex(each, intervals) for each in tables for intervals in (False, True))
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}Text."
    (tmp_path / "paper.tex").write_text(start + floats + r"\end{document}", encoding="utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0 and b"Overfull" not in run.stdout


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_terminal_table_fits_and_stays_aligned(width):
    text = as_text(table("基线", "cms", "a long name", "vpp", "vts"), width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert text.count("12.5*") == 25 and ("[10.0, 15.0]" in text) == (width == 200)
    assert cell_len(text.splitlines()[4].partition("12.5")[0]) == cell_len(text.splitlines()[5].partition("12.5")[0])
