import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.corpus import load_corpus, write_kaldi_directory
from asrkit.study import run_study
from asrkit.study.demo import DEMO_STUDY
from asrkit.study.run import system


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a study on ten synthetic digits from each of five training voices and two test voices."""
    monkeypatch.setenv("ASRKIT_CACHE", str(tmp_path / "cache"))
    for name, voices in ("train", 5), ("test", 2):
        corpus = load_corpus(DEMO_STUDY.parent / name)
        write_kaldi_directory(
            corpus.subset(np.ravel([each[:10] for each in corpus.by_speaker()[:voices]])), tmp_path / name
        )

    def run(options, condition):
        (tmp_path / "study.toml").write_text(
            f'[data]\ntrain = "train"\ntest = "test"\n'
            f"[recogniser]\niterations = 2\nstates = 4\nrate = 8000\n{options}\n"
            f'[systems]\nplain = "mfcc"\n[conditions]\nheard = "{condition}"'
        )
        return run_study(tmp_path / "study.toml", jobs=1)

    return run


def test_a_study_trains_and_tests_with_talkers(run):
    results = run('train_on = ["talker(3, snr=(10, 20))"]', "talker(snr=10) | reverb(rt60=0.3)")
    assert [len(cell.hypotheses[0]) for cell in results.cells.values()] == [20]


@pytest.mark.parametrize(
    ("options", "condition", "message"),
    [
        ("", "talker(2)", "has 1. Lower count"),
        ('train_on = ["talker(5)"]', "clip", "has 4. Lower count"),
        ("train_on = [\"talker(corpus='test')\"]", "clip", "would hear the test speakers"),
        ("tune_on = \"talker(corpus='test')\"", "clip", "would hear the test speakers"),
        ("", "noise | codec('g722')", r"resample\(16000\)"),
    ],
)
def test_a_study_refuses_before_it_trains(run, monkeypatch, options, condition, message):
    monkeypatch.setattr(system.System, "trained", lambda self: pytest.fail("it trained"))
    with pytest.raises(AsrkitError, match=message):
        run(options, condition)


@pytest.mark.parametrize("options", ['train_on = ["talker(3)"]', 'tune_on = "talker(3)"'])
def test_the_speakers_held_out_for_tuning_hear_talkers_from_all_the_training_corpus(run, options):
    results = run(f'grammar = "loop"\n{options}', "clip")
    assert [len(cell.hypotheses[0]) for cell in results.cells.values()] == [20]
