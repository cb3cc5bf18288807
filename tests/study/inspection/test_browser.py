"""The inspection page and the report in a real browser, opened from their files."""

import base64
import re

import pytest

from asrkit.study import inspect_study
from tests.browser import chromium
from tests.study.inspection.conftest import CONDITION, SYSTEM, WORD

OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
TOO_WIDE = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# Each player's duration, as a share of its time axis, and the peak of its decoded samples.
DECODE = """Promise.all([...document.querySelectorAll("audio")].map(async player => {
  const bytes = Uint8Array.from(atob(player.src.split(",")[1]), letter => letter.charCodeAt(0));
  const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer);
  return [sound.duration / player.closest(".scene").dataset.seconds, Math.max(...sound.getChannelData(0))];
}))"""
CLICK = """new Promise((resolve, reject) => {
  const picture = document.querySelector(".scene .picture"), box = picture.getBoundingClientRect();
  const player = document.querySelector("audio"), scene = player.closest(".scene");
  player.onerror = reject;
  player.onended = () => resolve([player.played.start(0) / player.duration, scene.style.getPropertyValue("--now")]);
  picture.dispatchEvent(new MouseEvent("click", {clientX: box.left + 0.6 * box.width}));
})"""
SMALLEST_FONT = """Math.min(...[...document.querySelectorAll(".inspection :not(svg *, style, script)")]
  .filter(each => each.offsetHeight && each.textContent.trim())
  .map(each => parseFloat(getComputedStyle(each).fontSize)))"""
AXES = """[...new Set([...document.querySelectorAll(".plot")].map(each => each.getBoundingClientRect())
  .filter(box => box.width).map(box => [box.left, box.width].join()))]"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="module", params=["page", "report"])
def path(request, inspected):
    if request.param == "report":
        return inspected.folder / "out/report.html"
    inspect_study(inspected.path, inspected.id, inspected.folder / "page.html", cache=inspected.cache, jobs=1)
    return inspected.folder / "page.html"


def test_it_is_whole_and_quiet_and_its_audio_plays(tab, path):
    tab.open(path)
    assert tab.evaluate(f"{OPEN_ALL}; {TOO_WIDE}") <= 0
    assert len(tab.evaluate(AXES)) == 1
    assert min(tab.evaluate("[...document.images].map(each => each.naturalWidth)")) > 10
    sounds = tab.evaluate(DECODE)
    assert len(sounds) >= 3 and all(0.98 < share < 1.1 and peak > 0.01 for share, peak in sounds)
    start, cursor = tab.evaluate(CLICK)
    assert start == pytest.approx(0.6, abs=0.06) and float(cursor.rstrip("%")) > 55
    assert (tab.errors(), tab.requests()) == ([], [path.as_uri()])


def test_names_and_words_stay_text(tab, path, inspected):
    tab.open(path)
    assert SYSTEM in tab.texts(".inspection h4") and "asrkit" in tab.evaluate("document.title")
    assert tab.texts(".inspection :is(h1, h2, h4, summary, .words span) *") == []
    if path.name == "page.html":
        assert tab.texts("h1") == [inspected.id] and f"{CONDITION} snr=0" in tab.texts("h2")
        assert WORD in tab.texts(".words span")


def test_it_is_legible_in_print(tab, path):
    tab.open(path, 718, "print")  # A4 with margins of a centimetre.
    assert tab.evaluate(TOO_WIDE) <= 0
    assert tab.evaluate(SMALLEST_FONT) >= 8.5
    pdf = base64.b64decode(tab.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69, pageRanges="1-2")["data"])
    assert re.search(rb"/Type /Page\b", pdf)
