from dataclasses import dataclass

import pytest

from asrkit.frontends import Concatenated, FeatureStage, Frontend
from asrkit.frontends.probing import probe_audio


@dataclass(frozen=True)
class FirstFive(FeatureStage):
    def apply(self, features):
        return features.values[:, :5]


@pytest.mark.parametrize(
    ("chain", "width"),
    [
        ("logmel(30) | floor | rasta", 30),
        ("logmel | energy | dct | pitch(voicing=True) | deltas", 48),
        ("spectrum | wiener | mfcc(energy=True) | deltas(1)", 26),
        ("gsm_cepstra('lar', scale='linear', cepstra=9)", 9),
        ("mfcc | first_five | deltas", 15),
    ],
)
def test_the_width_is_known_before_any_audio(chain, width):
    frontend = Frontend.plan(chain, 8000)
    assert frontend.layout.width == width == frontend(probe_audio(8000)).values.shape[1]


def test_a_users_stage_has_no_width_until_it_is_measured():
    assert Frontend.declared("mfcc | first_five | deltas", 8000).layout.width is None


def test_streams_add_their_widths():
    plan = Frontend.plan("subbands | mfcc | deltas", 8000)
    assert [layout.width for layout in plan.layouts] == [39, 18, 18, 18, 18]
    for frontend in plan, Concatenated(plan.source, plan.streams):
        features = frontend(probe_audio(8000))
        assert features.layout.width == features.values.shape[1] == 111
