import numpy as np
import pytest

from asrkit import AsrkitError, gsm
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.frontends import Frontend, nmse


@pytest.fixture(scope="module")
def corpus():
    signals = np.random.default_rng(0).standard_normal((4, 4000)).cumsum(axis=1) / 300
    return Corpus(Utterance.from_array(f"u{n}", each, 8000, speaker=f"s{n % 2}") for n, each in enumerate(signals))


def stacked(corpus, chain):
    return np.vstack([Frontend.plan(chain, 8000)(each.load()).values for each in corpus]).astype(float)


@pytest.mark.parametrize(
    ("frontend", "reference", "condition", "meant"),
    [
        ("mfcc", None, "noise(snr=20)", "mfcc"),
        ("mfcc | deltas", "mfcc(window='hann') | deltas", None, None),
        ("gsm_cepstra('residual')", None, None, "gsm_cepstra('residual', quantised=False)"),
        ("gsm_cepstra('lar')", None, "noise | gsm", "gsm_cepstra('lar', quantised=False)"),
    ],
)
def test_it_is_the_mean_square_error_over_the_references_mean_square(corpus, frontend, reference, condition, meant):
    found, wanted = stacked(degrade(corpus, condition), frontend), stacked(corpus, meant or reference)
    expected = ((found - wanted) ** 2).mean(axis=0) / (wanted**2).mean(axis=0)
    assert expected.min() > 0
    np.testing.assert_allclose(nmse(corpus, frontend, reference, condition=condition), expected)


def test_equal_features_and_columns_of_zeros_have_no_error(corpus):
    assert not nmse(corpus, "mfcc | cms").any()
    assert nmse(corpus, "gsm_cepstra('lar', scale='linear')")[0] == 0


def test_gsm_files_are_their_own_reference(corpus, tmp_path):
    (tmp_path / "a.gsm").write_bytes(gsm.pack(gsm.encode(corpus[0].load().samples)))
    files = Corpus([Utterance.from_file("a", tmp_path / "a.gsm")])
    assert not nmse(files, "gsm_cepstra").any()
    assert nmse(files, "gsm_cepstra", condition="noise | gsm").all()


@pytest.mark.parametrize(("reference", "message"), [("mfcc | deltas", "13 columns"), ("mfcc(shift=0.02)", "shifts")])
def test_features_that_do_not_correspond_are_refused(corpus, reference, message):
    with pytest.raises(AsrkitError, match=message):
        nmse(corpus, "mfcc", reference)
