from dataclasses import dataclass

import numpy as np
import pytest

from asrkit.corpus import Audio
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend, Layout, NeuralEnhancer
from asrkit.study import run_study
from tests.test_docs import ROOT, blocks

torch = pytest.importorskip("torch", reason="needs the extra neural")


def enhanced(stage, signals, rate=16000):
    frontend = Frontend(Layout("audio", rate), ((stage,),))
    return [each.values for each in frontend.apply_speaker([Audio(signal, rate) for signal in signals])]


def tone(length):
    return np.sin(0.2 * np.arange(length), dtype=np.float32) * np.hanning(length).astype(np.float32)


def test_the_network_is_loaded_once_for_each_version_of_its_weights_and_given_batches(tmp_path):
    loads, batches, weights = [], [], tmp_path / "gain.txt"

    class Gain(NeuralEnhancer, abstract=True):
        name = "gain"

        def files(self):
            return [weights]

        def load(self):
            loads.append(network := torch.nn.Dropout(0.5))  # It changes nothing once training is switched off.
            network.gain = float(weights.read_text())
            return network

        def enhance(self, network, batch):
            batches.append(tuple(batch.shape))
            return network.gain * network(batch)

    signals = [tone(length) for length in (3000, 0, 3900, 16000 * 40)]
    for gain in "2", "2", "0.5":
        if not weights.exists() or weights.read_text() != gain:
            weights.write_text(gain)
        for signal, output in zip(signals, enhanced(Gain(), signals), strict=True):
            np.testing.assert_allclose(output, float(gain) * signal, atol=1e-6)
    assert len(loads) == 2
    assert batches[:3] == [(2, 4000), (1, 16000 * 27), (1, 16000 * 19)]
    np.testing.assert_allclose(enhanced(Gain(), [tone(4001)], 8000)[0], 0.5 * tone(4001), atol=1e-3)
    assert batches[-1] == (1, 12000)


def test_an_utterance_does_not_depend_on_the_rest_of_its_batch():
    class Levelling(NeuralEnhancer, abstract=True):
        name = "levelling"

        def load(self):
            return torch.nn.Identity()

        def enhance(self, network, batch):
            return batch / batch.std(dim=1, keepdim=True)

    alone, together = enhanced(Levelling(), [tone(3000)]), enhanced(Levelling(), [tone(3000), tone(9000), tone(3500)])
    np.testing.assert_allclose(alone[0], together[0], atol=1e-6)


def test_a_network_that_was_fitted_on_other_data_is_not_reused():
    @dataclass(frozen=True)
    class Fitted(NeuralEnhancer, abstract=True):
        name = "fitted"
        sizes: list[int] | None = None

        def load(self):
            return torch.nn.Threshold(2, self.learned)

    assert [enhanced(Fitted([1], learned=level), [tone(3000)])[0][0] for level in (0.25, 0.5)] == [0.25, 0.5]


@pytest.mark.parametrize(
    ("network", "message"),
    [(torch.nn.Flatten(0), "the batch's shape"), (torch.nn.Linear(3, 3), "for a batch of shape")],
)
def test_a_network_of_the_wrong_shape_is_named(network, message):
    class Wrong(NeuralEnhancer, abstract=True):
        name = "wrong"

        def load(self):
            return network

    with pytest.raises(AsrkitError, match=message):
        enhanced(Wrong(), [tone(3000)])


def test_the_documented_enhancer_runs_in_a_study_and_new_weights_are_noticed(study, tmp_path):
    (tmp_path / "denoiser.py").write_text(code := blocks(ROOT / "docs/pretrained.md")[0])
    (tmp_path / "own.py").write_text("def power(samples, rate):\n    return str(round(100 * float(samples @ samples)))")
    exec(code.split("class Denoiser")[0], names := {})
    weights = {name: 0 * each for name, each in names["MaskNetwork"]().state_dict().items()}
    systems = 'plain = { pretrained = "own.py:power" }\nown = { frontend = "denoiser", pretrained = "own.py:power" }'
    for bias, gain in (0, 0.5), (20, 1):
        torch.save(weights | {"out.bias": torch.full((257,), float(bias))}, tmp_path / "denoiser.pt")
        cells = run_study(study(f"[systems]\n{systems}", 'plugins = ["denoiser.py"]'), jobs=1).cells.values()
        plain, own = (sum(map(float, cell.hypotheses[0].values())) for cell in cells)
        assert own == pytest.approx(gain**2 * plain, rel=0.02)
