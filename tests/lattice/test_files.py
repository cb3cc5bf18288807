import shutil
import subprocess

import numpy as np
import pytest

from asrkit.lattice import Lattice, confusion_network, write_lattices
from asrkit.lattice.paths import ARC
from tests.lattice.examples import every_path, lattice_of, random_lattice


def paths(lattice):
    """Each path's words with their start and end frames, and its two scores."""
    found = []
    for arcs in (lattice.arcs[path] for path in every_path(lattice)):
        words = [(lattice.vocabulary[w], lattice.frames[s], e) for s, _, w, e, _, _ in arcs.tolist() if w >= 0]
        found.append((words, round(arcs["acoustic"].sum(), 3), round(arcs["language"].sum(), 3)))
    return sorted(found)


def rebuilt(rows, frames, words):
    """From rows of (source, target, word, acoustic, language), with the last node moved to the end."""
    [last] = {row[1] for row in rows} - {row[0] for row in rows}
    arcs = [(s, len(frames) if t == last else t, w, frames[t], a, g) for s, t, w, a, g in rows]
    return Lattice(np.array(arcs, ARC), np.array([*frames, frames[last]]), words, 1, 0)


@pytest.mark.parametrize("seed", range(3))
def test_both_formats_hold_every_path_with_its_times_and_scores(seed, tmp_path):
    lattice = random_lattice(seed, 6)
    write_lattices({"a/1": lattice}, tmp_path / "out")
    lines = [dict(f.split("=") for f in line.split()) for line in (tmp_path / "out/a%2F1.lat").read_text().splitlines()]
    nodes, links = [each for each in lines if "I" in each], [each for each in lines if "J" in each]
    assert lines[2:4] == [{"lmscale": "2", "wdpenalty": "-0.5"}, {"N": str(len(nodes)), "L": str(len(links))}]
    rows = [
        (int(j["S"]), int(j["E"]), "abcd".find(nodes[int(j["E"])]["W"]), float(j["a"]), float(j["l"])) for j in links
    ]
    assert paths(rebuilt(rows, [round(100 * float(each["t"])) for each in nodes], list("abcd"))) == paths(lattice)

    words = (tmp_path / "out/words.txt").read_text().split()[2::2]
    name, *arcs, _, _ = (tmp_path / "out/lattices.ark").read_text().splitlines()
    rows, frames = [], lattice.frames.tolist() + [0] * len(arcs)
    for source, target, word, weight in map(str.split, arcs):
        language, acoustic, ids = weight.split(",")
        frames[int(target)] = frames[int(source)] + ids.count("1")
        rows.append((int(source), int(target), int(word) - 1, -float(acoustic), -float(language)))
    assert {row[0] for row in rows} == set(range(max(row[0] for row in rows) + 1)) - {5}, "Kaldi needs all in use"
    assert name == "a/1" and paths(rebuilt(rows, frames, words)) == paths(lattice)


def test_words_that_htk_would_take_for_quotations_are_escaped(tmp_path):
    write_lattices({"u": lattice_of({"'em don't a\\b": 1})}, tmp_path / "out")
    assert {"W=\\'em", "W=don't", "W=a\\\\b"} <= set((tmp_path / "out/u.lat").read_text().split())


@pytest.mark.skipif(not shutil.which("lattice-to-ctm-conf"), reason="needs Kaldi's programs on the PATH")
def test_kaldi_finds_the_same_minimum_risk_words_and_posteriors(tmp_path):
    lattices = {f"u{seed}": Lattice(**vars(random_lattice(seed)) | {"word_penalty": 0}) for seed in range(10)}
    write_lattices(lattices, tmp_path / "out")
    line = ["lattice-to-ctm-conf", "--inv-acoustic-scale=2", f"ark,t:{tmp_path}/out/lattices.ark", "-"]
    rows = [row.split() for row in subprocess.run(line, capture_output=True, text=True, check=True).stdout.splitlines()]
    ours = [(name, word) for name, each in lattices.items() for word in confusion_network(each).words()]
    assert [(row[0], "abcd"[int(row[4]) - 1]) for row in rows] == [(name, each.word) for name, each in ours]
    assert [float(row[5]) for row in rows] == pytest.approx([each.posterior for _, each in ours], abs=0.03)
