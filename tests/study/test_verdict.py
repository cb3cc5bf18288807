"""A study's verdict, breakdowns and checks, as a user meets them."""

import json
import re
import shlex

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError, run_study
from asrkit.runtime.cache import Cache
from asrkit.study import check_study, format_results

SYSTEMS = """
[systems]
weak = "mfcc | deltas"
mine = "mfcc | cmvn | deltas"

[conditions]
clean = ""
in = "noise(['white', 'pink'], snr=[15, 5])"
"""
TOP = 'baselines = ["cms"]\ngroups = ["gender", "duration"]'


def words(text):
    return " ".join(text.split())


def test_the_verdict_tables_and_records_agree(study, tmp_path):
    speakers = sorted({line.split()[1] for line in (tmp_path / "test/utt2spk").read_text().splitlines()})
    (tmp_path / "test/spk2gender").write_text(f"{speakers[0]} <f>\n{speakers[1]} m\n")
    results = run_study(study(SYSTEMS, TOP), out := tmp_path / "out", jobs=1)
    text, rates = (
        words(format_results(results)),
        {name: results.score(name, "in").error_rate for name in results.systems},
    )
    rival = min(["weak", "cms"], key=rates.get)
    assert results.best_rival("mine") == rival and rates["mine"] < rates["weak"]
    assert text.startswith("The systems differ only in their front ends. Verdict:") and "Verdict: cms" not in text
    assert f"It has {rates['mine']:.1%} WER, and {rival}, the best of its 2 rivals, has {rates[rival]:.1%}." in text
    assert "say nothing about other speakers" in text and "3 different systems have been run" in text

    records = {(each["system"], each["label"]): each for each in json.loads((out / "results.json").read_text())}
    record = records["mine", "pink 5 dB"]
    assert record["condition"] == "in source=pink snr=5" and records["cms", "clean"]["verdict"] is None
    assert record["verdict"]["text"] in text and record["verdict"]["snr_gains"][0]["noises"] == ["white", "pink"]
    alone, found = results.compare(rival, "mine", "in"), record["verdict"]["best_rival"]
    assert (found["difference"], found["p_value"]) == pytest.approx((alone.difference, alone.p_value))
    assert found["adjusted_p_value"] >= found["p_value"] and set(record["ranking"]["pairs"]) == {"weak", "cms"}
    assert results.verdict("mine")["degraded"].best_rival.detectable == found["detectable_difference"] > 0
    for grouping in record["groups"].values():
        assert len(grouping) > 1 and sum(each["errors"] for each in grouping.values()) == record["errors"]

    lines = (out / "tables/wer-snr-weak.md").read_text().splitlines()[2:]
    table = {cells[0]: cells[1:] for line in lines if (cells := re.split(r" *\| *", line)[1:-1])}
    assert table["SNR"] == ["white", "pink", "mean"] and list(table)[2:] == ["clean", "15 dB", "5 dB", "mean"]
    for value, conditions in [
        (table["5 dB"][0], "white 5 dB"),
        (table["5 dB"][2], ["white 5 dB", "pink 5 dB"]),
        (table["mean"][1], ["pink 15 dB", "pink 5 dB"]),
    ]:
        assert value == f"{100 * results.score('weak', conditions).error_rate:.1f}"
    for page in (out / "report.html").read_text(), results._repr_html_():
        assert page.index("Verdict: mine") < page.index("<svg") < page.index('id="table-wer"') and "<f>" not in page

    pytest.importorskip("pandas")
    frame, grouped = results.to_frame(), results.to_frame("gender")
    assert len(frame) == 15 and len(grouped) == 30 and grouped.errors.sum() == frame.errors.sum()


def test_the_folder_counts_different_systems_on_test_and_not_runs(study, tmp_path):
    out, data = tmp_path / "out", '[data]\ntrain = "train"\ndev = "dev"\ntest = "test"'

    def looks(systems, split="test"):
        return run_study(study(f"[systems]\n{systems}", data=data), out, split, jobs=1)

    assert looks('a = "mfcc"').looks == looks('renamed = "mfcc"').looks == {"test": 1}
    assert looks('a = "mfcc | cmvn"', "dev").looks == {}
    assert "2 different systems have been run on the test set. Only 1" in words(
        format_results(looks('a = "mfcc | cms"'))
    )
    assert "2 different systems" in (out / "report.html").read_text()
    (out / ".asrkit-looks.json").write_text("[")
    with pytest.raises(AsrkitError, match="damaged"):
        looks('a = "mfcc"')
    (out / ".asrkit-looks.json").unlink()  # As in a folder from before there was a record.
    assert looks('b = "mfcc"').looks == {"test": 2}


def test_what_else_differs_comes_first_and_phones_are_contrasted(study, tmp_path):
    spoken = {line.split()[1] for line in (tmp_path / "train/text").read_text().splitlines()}
    (tmp_path / "lexicon.txt").write_text("".join(f"{word} {' '.join(word.upper())}\n" for word in spoken))
    tables = """
        [recogniser]\nlexicon = "lexicon.txt"\niterations = 4\nmmi = 0\nmixtures = 1
        [systems]\nplain = "mfcc"\nlarge = { frontend = "mfcc | cmvn | deltas", mixtures = 2 }
        [conditions]\nwhite = "noise(snr=0)"
    """
    results = run_study(study(tables), tmp_path / "out", jobs=1)
    opening = words(format_results(results).partition("Verdict")[0])
    assert "mixtures: 2 for large; 1 for plain. Gaussians:" in opening and "HMM states" not in opening
    table = (tmp_path / "out/tables/phone-confusions-plain.md").read_text()
    (said, heard), count = results.phones("plain").confusions().most_common(1)[0]
    assert f"| {said or '(inserted)'} as {heard or '(deleted)'} | {count} |" in table
    assert results.phones("plain").reference_length == sum(
        len(each.words[0]) for each in results.split.whole.tests["test"]
    )


def test_check_gives_the_commands_for_missing_features_and_they_suffice(study, cli, tmp_path):
    def make_features(folder):
        np.savez(folder / "outside.npz", **asrkit.extract_features(folder, "mfcc"))

    for name in "train", "test":
        make_features(tmp_path / name)
    tables = """[systems]\nown = "precomputed('*/outside.npz')"\n[conditions]\nclean = ""\nin = "noise(snr=[9, 0])" """
    path = study(tables, "seeds = [3]", '[data]\ntrain = "train"\ntest = "test"')
    commands = re.findall(r"asrkit (corrupt .*)", cli("check", path).err)
    assert len(commands) == 2 and "asrkit corrupt" in cli("study", path, "--out", tmp_path / "out").err
    assert not list(tmp_path.glob("cache/training"))
    for command in map(shlex.split, commands):
        assert not cli(*command).status
        make_features(tmp_path / command[2])
    assert "Estimated time: a few seconds" in cli("check", path).out
    assert run_study(path, jobs=1).score("own", "in").errors > 0
    assert check_study(path)["time"] == "All of its work is in the cache"


def test_the_estimate_counts_the_time_of_a_slow_plugin(study, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nfrom asrkit.frontends import FeatureStage\nclass Slow(FeatureStage):\n"
        "    def apply(self, features):\n        time.sleep(0.1)\n        return features.values\n"
    )
    path = study('[systems]\nslow = "mfcc | slow | cms"', 'plugins = ["slow.py"]\nseeds = 100')
    assert re.fullmatch(
        r"Estimated time: about \d\d minutes on 1 core", check_study(path, jobs=1, cache=Cache())["time"]
    )


def test_an_unknown_grouping_is_refused_before_any_work(study):
    with pytest.raises(AsrkitError, match="did you mean 'speaker'"):
        asrkit.run_study(study(top='groups = ["speakr"]'))
