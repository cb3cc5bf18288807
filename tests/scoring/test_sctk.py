"""Agreement with NIST's sclite and sc_stats."""

import random
import re
import shutil
import subprocess

import pytest

from asrkit import score
from asrkit.scoring.mapsswe import mapsswe

needs_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's scoring toolkit: apt install sctk")


def sctk(command, folder, given=None):
    return subprocess.run(["sctk", *command.split()], cwd=folder, input=given, capture_output=True, check=True).stdout


def write_systems(folder, seed, rates, words):
    generator = random.Random(seed)
    said = [generator.choices(words, k=generator.randint(1, 20)) for _ in range(60)]

    def heard(word, rate):
        other = generator.choice(words)
        return generator.choices([word, other, "", f"{word} {other}"], [1 - rate, 0.6 * rate, rate / 5, rate / 5])[0]

    for name, rate in {"ref": 0, **rates}.items():
        lines = [f"{' '.join(heard(word, rate) for word in line)} (s-{k})\n" for k, line in enumerate(said)]
        (folder / f"{name}.trn").write_text("".join(lines))


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("csrnab.ref", "csrnab.hyp", (1406, 131, 12, 26, 38)),
        ("lvc_ref.stm", "lvc_hyp.ctm", (1779, 540, 226, 171, 60)),
        ("test.turkish.ref", "test.turkish.hyp", (14, 0, 7, 7, 2)),
    ],
)
def test_totals_equal_sclites_on_its_samples(real_data, reference, hypothesis, expected):
    result = score(real_data / "formats/sclite" / reference, real_data / "formats/sclite" / hypothesis)
    totals = result.reference_length, result.substitutions, result.deletions, result.insertions, result.sentence_errors
    assert totals == expected


@pytest.mark.parametrize(("unit", "expected"), [("word", (37, 5)), ("mixed", (55, 8)), ("char", (57, 8))])
def test_mandarin_totals_equal_sclites(real_data, tmp_path, unit, expected):
    for name in ("mand_ref.stm", "mand_hyp.ctm"):
        (tmp_path / name).write_text((real_data / "formats/sclite" / name).read_text("gb18030"), "utf-8")
    result = score(tmp_path / "mand_ref.stm", tmp_path / "mand_hyp.ctm", unit)
    assert (result.reference_length, result.errors) == expected


def test_sclites_weights_can_cost_an_error():
    said, heard = {"u": "a b c x y"}, {"u": "x y d e f"}
    assert [score(said, heard, sclite_weights=weights).errors for weights in (False, True)] == [5, 6]


@needs_sctk
def test_sclite_weights_give_sclites_counts_in_every_utterance(tmp_path):
    for seed in range(5):
        write_systems(tmp_path, seed, {"hyp": 0.8}, "abcde")
        output = sctk("sclite -r ref.trn trn -h hyp.trn trn -i rm -o pra stdout", tmp_path).decode()
        theirs = [tuple(map(int, line.split())) for line in re.findall(r"#I\) (.*)", output)]
        ours = score(tmp_path / "ref.trn", tmp_path / "hyp.trn", sclite_weights=True).utterances
        assert [tuple(map(utterance.edits.count, "CSDI")) for utterance in ours] == theirs


@needs_sctk
@pytest.mark.parametrize("flag", ["", "-T"])
def test_two_ctm_files_give_sclites_counts(tmp_path, flag):
    generator = random.Random(0)
    for name in ("ref", "hyp"):
        starts = [k + generator.random() / 2 for k in range(300) if generator.random() < 0.8]
        lines = [f"r A {start:.3f} {generator.uniform(0.1, 0.4):.3f} {generator.choice('abc')}\n" for start in starts]
        (tmp_path / f"{name}.ctm").write_text("".join(lines))
    output = sctk(f"sclite -r ref.ctm ctm -h hyp.ctm ctm {flag} -o pra stdout", tmp_path).decode()
    theirs = [map(int, line.split()) for line in re.findall(r"#I\) (.*)", output)]
    [ours] = score(tmp_path / "ref.ctm", tmp_path / "hyp.ctm", sclite_weights=True, time_mediated=bool(flag)).utterances
    assert list(map(ours.edits.count, "CSDI")) == list(map(sum, zip(*theirs, strict=True)))


@needs_sctk
@pytest.mark.parametrize("seed", range(8))
def test_mapsswe_agrees_with_sc_stats(tmp_path, seed):
    write_systems(tmp_path, seed, {"a": 0.2, "b": 0.15}, [f"w{k}" for k in range(50)])
    both = b"".join(sctk(f"sclite -r ref.trn trn -h {k}.trn trn {k} -i rm -o sgml stdout -f 0", tmp_path) for k in "ab")
    output = sctk("sc_stats -p -t mapsswe -v -n -", tmp_path, both).decode(errors="replace")
    segments, z, differ = re.search(r"# segs: *(\d+).*Z Stat: *(\S+)\) \(Stat Diff: (\w+)", output).groups()
    usual, weighted = (
        mapsswe(*(score(tmp_path / "ref.trn", tmp_path / f"{k}.trn", sclite_weights=weights).utterances for k in "ab"))
        for weights in (False, True)
    )
    assert (weighted.segments, -weighted.z) == (int(segments), pytest.approx(float(z), abs=0.001))
    assert (usual.p_value < 0.05) == (differ == "Yes")
