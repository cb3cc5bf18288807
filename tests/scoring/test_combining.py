import shutil
import subprocess

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import asrkit
from asrkit import AsrkitError


def corrupted(rng, words, rate):
    chances = zip(words, rng.random(len(words)) / rate, strict=True)
    return [new for word, c in chances for new in ([word] if c > 1 else [f"w{rng.integers(99)}"] * int(3 * c))]


def ctm(path, words):
    """``words`` are "word:confidence", a third of a second each."""
    rows = (f"rec 1 {0.3 * n:.2f} 0.30 {word.replace(':', ' ')}\n" for n, word in enumerate(words.split()))
    path.write_text("".join(rows))
    return path


def test_the_majority_wins_each_slot_and_the_first_system_wins_ties():
    systems = ["the cat sat on a mat", "The cat sat sat in the mat", "a CAT at the mat down"]
    assert asrkit.combine([{"u": text, "v": ""} for text in systems]).texts == {"u": "the cat sat on the mat", "v": ""}


def test_confidences_decide_between_two_systems_and_can_outvote_a_majority(tmp_path):
    one = ctm(tmp_path / "1.ctm", "a:0.9 b:0.3 c:0.2")
    assert asrkit.combine([one, ctm(tmp_path / "2.ctm", "a:0.8 x:0.9 c:0.1")]).texts == {"rec": "a x c"}
    assert asrkit.combine([one, ctm(tmp_path / "2.ctm", "a:0.8 b:0.9")]).texts == {"rec": "a b"}
    assert asrkit.combine([one, one, ctm(tmp_path / "3.ctm", "a:1 y:0.95 c:1")]).texts == {"rec": "a y c"}
    assert asrkit.combine([one, one, tmp_path / "3.ctm"], alpha=1).texts == {"rec": "a b c"}


def test_an_hour_of_words_is_combined_in_pieces_with_far_fewer_errors():
    rng = np.random.default_rng(0)
    said = [f"w{number}" for number in rng.integers(99, size=10_000)]
    systems = [corrupted(rng, said, 0.1) for _ in range(3)]
    voted = asrkit.combine([{"u": words} for words in systems]).texts["u"].split()
    assert Levenshtein.distance(said, voted) < min(Levenshtein.distance(said, each) for each in systems) / 3


@pytest.mark.parametrize(
    ("hypotheses", "options", "message"),
    [
        ([{"u": "a"}], {}, "at least two"),
        ([{"u": "a", "v": "b"}, {"u": "a", "w": "b"}], {}, "lacks 1 of the 3 ids that the hypotheses have: w"),
        ([{"u": "a"}] * 3, {"alpha": 0.5}, "needs CTM files in which every word has a confidence"),
        ([{"u": "a"}] * 3, {"null_confidence": 2}, "null_confidence must be from 0 to 1"),
    ],
)
def test_what_cannot_be_combined_is_refused(hypotheses, options, message):
    with pytest.raises(AsrkitError, match=message):
        asrkit.combine(hypotheses, **options)


def test_the_command_writes_what_it_was_given_and_names_other_recordings(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, words in enumerate(["a:0.9 b:0.2", "a:0.9 c:0.8", "d:0.1 c:0.8"]):
        ctm(tmp_path / f"{name}.ctm", words)
        (tmp_path / f"{name}.txt").write_bytes(f"\ufeffu1\t{words[0]} {words[6]}\r\n\r\nu2\r\n".encode())
    assert cli("combine", "0.txt", "1.txt", "2.txt").out == "u1 a c\nu2\n"
    assert cli("combine", "0.ctm", "1.ctm").out == "rec 1 0.000 0.300 a 0.9500\nrec 1 0.300 0.300 c 0.6500\n"
    assert "the first always wins" in cli("combine", "0.txt", "1.txt").err
    assert "would overwrite the input" in cli("combine", "0.ctm", "1.ctm", "--out", "1.ctm").err
    (tmp_path / "other.ctm").write_text("tape 1 0.1 0.2 a 0.5\n")
    assert "Combine hypotheses of the same audio" in cli("combine", "0.ctm", "other.ctm").err


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs SCTK")
@pytest.mark.parametrize("alpha", [1, 0.5])
def test_it_agrees_with_nists_rover(tmp_path, alpha):
    rng = np.random.default_rng(1)
    said = [f"w{number}" for number in rng.integers(99, size=150)]
    systems = [[word if rng.random() > 0.15 else rng.choice(["x", "y", ""]) for word in said] for _ in range(5)]
    files = [tmp_path / f"{number}.ctm" for number in range(5)]
    for file, words in zip(files, systems, strict=True):
        file.write_text("".join(f"r 1 {0.3 * n:.2f} 0.3 {w} {rng.random():.3f}\n" for n, w in enumerate(words) if w))
    line = ["sctk", "rover", *(part for file in files for part in ("-h", file, "ctm")), "-o", tmp_path / "out"]
    subprocess.run([*line, "-m", "maxconf", "-a", str(alpha), "-c", "0.7"], check=True, capture_output=True)
    theirs = [row.split()[4] for row in (tmp_path / "out").read_text().splitlines()]
    assert Levenshtein.distance(asrkit.combine(files, alpha=alpha).texts["r"].split(), theirs) <= 1 + 3 * (
        alpha == 1
    )  # Ties.
