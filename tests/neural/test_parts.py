from pathlib import Path

import numpy as np
import pytest

from asrkit.frontends import Frontend
from asrkit.neural import Tdnn
from asrkit.neural.augmentation import Augmentation
from asrkit.neural.batches import batches, pieces_of
from asrkit.neural.examples import Shard
from asrkit.neural.inputs import Inputs
from asrkit.training.blocks import FrameStore


def plain(columns, stride=3):
    return Inputs(np.zeros(columns, np.float32), np.ones(columns, np.float32), stride)


@pytest.mark.parametrize("rows", [2, 3, 12])
def test_the_taps_and_their_gradients_are_a_convolution_s(torch, rows):
    from asrkit.neural.tdnn import Taps

    torch.manual_seed(0)
    z, weight, bias = (torch.randn(shape, requires_grad=True) for shape in [(rows, 3), (5, 9), (5,)])
    kernel = weight.view(5, 3, 3).transpose(1, 2)
    naive = torch.nn.functional.conv1d(z.T, kernel, bias, padding=2, dilation=2).T.relu()
    ours, above = Taps.apply(z, weight, bias, 2), torch.randn(rows, 5)
    torch.testing.assert_close(ours, naive)
    torch.testing.assert_close(*(torch.autograd.grad(each, [z, weight, bias], above) for each in (ours, naive)))


@pytest.mark.parametrize(("layers", "steps"), [(1, 1), (5, 7), (8, 16)])
def test_the_chunks_of_a_batch_do_not_hear_each_other_in_either_precision(torch, layers, steps):
    module, batch = Tdnn(layers=layers, width=16).module(6, 40).eval(), torch.randn(3, steps, 6)
    torch.testing.assert_close(module(batch)[1], module(batch[1:2])[0])
    with torch.autocast("cpu", torch.bfloat16):
        rough = module(batch)
    torch.testing.assert_close(rough.float(), module(batch), atol=0.05, rtol=0)
    rough.sum().backward()
    assert all(each.grad.any() for each in module.parameters())


def test_the_optimiser_beats_adam_on_correlated_inputs(torch, monkeypatch):
    from asrkit.neural import optimiser

    def loss():
        torch.manual_seed(0)
        mixing = torch.logspace(0, -1.5, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
        layer, truth = torch.nn.Linear(12, 24), torch.randn(12, 24)
        steps = optimiser.Optimiser(layer)
        for done in np.arange(150) / 150:
            x = torch.randn(64, 12) @ mixing
            error = (layer(x) - x @ truth).square().mean()
            steps.step([steps.gradients(error)], 0.15 * (1 - done))
        return float(error.detach())

    monkeypatch.setattr(optimiser, "_DECAY", 0)
    rotated = loss()
    monkeypatch.setattr(optimiser, "_WIDEST", 0)
    assert rotated < 0.7 * loss()


@pytest.mark.parametrize("stride", [1, 3])
def test_a_pass_from_disk_hears_every_frame_with_its_own_label(tmp_path, stride):
    rng = np.random.default_rng(0)
    starts = np.cumsum([0, 1, 0, 4500, *rng.integers(20, 300, 30)])
    labels = np.arange(starts[-1], dtype=np.int32)
    labels[starts[-2] :] = -1
    stored = FrameStore(tmp_path).put(labels[:, None].astype(np.float32))
    assert isinstance(stored, Path)
    shard = Shard(stored, labels, starts, list(map(str, starts[1:])), 1, [])
    heard, shares = zip(*batches(pieces_of([shard]), plain(1, stride), 4, rng), strict=True)
    steps, found = (np.concatenate(each) for each in zip(*heard, strict=True))
    assert (steps[..., 1:-1] == found)[found >= 0].all()
    assert set(found[found >= 0].tolist()) == set(range(starts[-2]))
    assert list(shares) == sorted(set(shares))


def test_augmentation_is_fresh_each_time_and_keeps_frames_with_their_labels():
    layout, rng = Frontend.plan("logmel(40)", 16000).layout, np.random.default_rng(0)
    labels = np.arange(400, dtype=np.int32) // 10 % 2
    frames = np.tile(100.0 * labels[:, None] + 100, (1, 40)).astype(np.float32)
    draws = [Augmentation(layout, 40, plain(40))(frames, labels, rng) for _ in range(10)]
    assert len({len(own) for _, own in draws}) > 5
    assert 0.03 < np.mean([(heard == 0).mean() for heard, _ in draws]) < 0.4
    for heard, own in draws:
        assert (np.abs(heard - 100 * own[:, None] - 100) < 5)[heard != 0].all()
    assert set(frames.ravel()) == {100, 200}


def test_an_utterance_with_a_condition_of_its_own_loses_a_part_of_its_mean():
    layout, rng = Frontend.plan("mfcc", 16000).layout, np.random.default_rng(0)
    frames, labels = np.ones((400, 13), np.float32), np.zeros(400, np.int32)
    levels = [Augmentation(layout, 13, plain(13), mixed=True)(frames, labels, rng)[0].max() for _ in range(30)]
    assert 0 <= min(levels) < 0.2 < 0.8 < max(levels) <= 1


def test_sizes_and_epochs_follow_the_data_unless_they_are_given():
    small, large = Tdnn().sized_for(0.1), Tdnn().sized_for(100)
    assert small.width < large.width
    assert small.layers < large.layers
    assert Tdnn().epochs_for(0.1, 1) > Tdnn().epochs_for(0.1, 4) > Tdnn().epochs_for(100, 1) >= 2
    assert (Tdnn(width=40).sized_for(100).width, Tdnn(epochs=7).epochs_for(100, 1)) == (40, 7)
    assert Tdnn().sequence_for(100) > Tdnn().sequence_for(0.1) > Tdnn(sequence=0).sequence_for(100) == 0
