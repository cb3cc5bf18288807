import numpy as np
import pytest

from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.probing import probe_audio


@pytest.mark.parametrize(
    ("framed", "direct"),
    [
        ("spectrum | mfcc(energy=True)", "mfcc(energy=True)"),
        ("spectrum(0.032, 0.02, 'hann', 0) | logmel", "logmel(length=0.032, shift=0.02, window='hann', preemphasis=0)"),
        ("subbands | spectrum | mfcc(bank='linear')", "subbands | mfcc(bank='linear')"),
    ],
)
def test_a_spectrum_gives_the_features_of_its_audio(framed, direct):
    ours, theirs = (Frontend.plan(chain, 8000)(probe_audio(8000)) for chain in (framed, direct))
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-4)
    assert ours.layout == theirs.layout


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ("spectrum", "Add mfcc or logmel"),
        ("spectrum | cms", "is given a spectrum"),
        ("spectrum | mfcc(shift=0.02)", "give length, shift, window and preemphasis to spectrum"),
        ("spectrum(shift=0.02) | gsm_cepstra", "it takes audio"),
        ("spectrum(length=25) | mfcc", "seconds"),
    ],
)
def test_a_chain_that_misuses_a_spectrum_is_refused(chain, message):
    with pytest.raises(AsrkitError, match=message):
        Frontend.plan(chain, 8000)
