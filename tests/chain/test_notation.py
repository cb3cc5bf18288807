import random

import pytest

from asrkit import AsrkitError
from asrkit.chain import parse, sweep
from asrkit.conditions import Condition
from asrkit.frontends import Cms, Deltas, FeatureStage, Frontend, Mfcc
from tests.caps import capped


def test_text_and_classes_make_the_same_chain_and_it_prints_as_it_parses():
    chain = parse("mfcc(26, energy=true) |\n cms(scope='utterance') | deltas()", FeatureStage)
    assert chain == Mfcc(filters=26, energy=True) | Cms("utterance") | Deltas()
    assert parse(str(chain), FeatureStage) == chain


def test_lists_sweep_and_tuples_are_values():
    swept = sweep("noise(['white', 'pink'], snr=[5, 0], band=(300, 900))", Condition)
    assert [list(labels.values()) for labels, _ in swept] == [["white", 5], ["white", 0], ["pink", 5], ["pink", 0]]
    assert {parse(text, Condition).stages[0].band for _, text in swept} == {(300, 900)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mfc | deltas", "did you mean 'mfcc'"),
        ("mfcc | deltas(ordre=1)", "did you mean 'order'"),
        ("mfcc(filters='many')", "expected int"),
        ("mfcc | cms(scope=speaker)", "quoted text"),
        ("mfcc(filters=[20, 30])", "only a study"),
        ("mfcc, deltas", "Write it like"),
        ("mfcc(print('run'))", "not a number"),
        ("noise('white', snr=3)", "is a condition stage"),
        ("deltas | mfcc", "Put it after mfcc"),
        ("logmel | deltas | dct", "before deltas"),
        ("", "makes no features"),
        ("mfcc" + " | cms" * 100, "at most 64"),
        ("(" * 900 + "mfcc" + ")" * 900, "cannot read"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(AsrkitError, match=message):
        Frontend.plan(text, 16000)


def test_a_sweep_past_the_limit_is_refused():
    values = list(range(40))
    with pytest.raises(AsrkitError, match="1600 settings"):
        sweep(f"mfcc(filters={values}, low={values})", FeatureStage)


def test_mutated_chains_give_a_front_end_or_our_own_error():
    rng, outcomes = random.Random(0), set()
    chain = "mfcc ( filters = [ 20 , 23 ] , low = 20.0 , window = 'hann' ) | cms ( 'speaker' ) | deltas ( 2 , 2 )"
    valid = chain.split()
    odd = ["-", "1e999", "9" * 400, "None", "0", "**", "*", "\0", "\\", "é", "{", "}", "lambda:", "b''", "1j", "\ud800"]
    with capped(50):
        for _ in range(3000):
            pieces = valid[:]
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(pieces))
                pieces[at : at + rng.randint(0, 1)] = rng.choices(valid + odd, k=rng.randint(0, 1))
            try:
                outcomes |= {
                    Frontend.plan(text, 16000).layout.domain for _, text in sweep(" ".join(pieces), FeatureStage)
                }
            except AsrkitError:
                outcomes.add("refused")
    assert outcomes == {"cepstral", "refused"}
