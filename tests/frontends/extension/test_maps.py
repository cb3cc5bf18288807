import numpy as np

from asrkit.frontends.compensation.cepstral_prior import Posterior
from asrkit.frontends.extension.maps import apply_maps, fit_maps


def clean(frames, components, weights):
    return Posterior(components, weights.astype(np.float32), np.repeat(frames[:, None], weights.shape[1], axis=1), 0.0)


def test_ample_data_gives_the_soft_least_squares_fit_and_none_gives_the_shared_map():
    random = np.random.default_rng(0)
    x = random.normal(5, 10, (20_000, 3)).astype(np.float32)
    z = np.c_[np.abs(x[:, 0]), x[:, 1] * np.sign(x[:, 0])].astype(np.float32)
    share = np.where(x[:, 0] > 0, 0.9, 0.2)
    weights = np.c_[share, 1 - share]
    maps = fit_maps([clean(x, np.tile([0, 1], (len(x), 1)), weights)], z, components=3, context=0)

    inputs = np.c_[np.ones(len(x)), x]
    for found, own in zip(maps, [*weights.T, np.ones(len(x))], strict=True):
        root = np.sqrt(own)[:, None]
        np.testing.assert_allclose(found.T, np.linalg.lstsq(root * inputs, root * z)[0], atol=0.01)


def test_mapping_is_the_posterior_mean_of_each_components_map():
    random = np.random.default_rng(1)
    maps, means = (random.normal(size=shape).astype(np.float32) for shape in [(6, 4, 10), (7, 2, 3)])
    components, weights = random.integers(0, 6, (7, 2), np.int32), random.dirichlet([1, 1], 7).astype(np.float32)
    found = apply_maps(maps, Posterior(components, weights, means, 0.0), context=2)

    estimates = (weights[..., None] * means).sum(axis=1)
    for t in range(7):
        around = [estimates[np.clip([t + side, t + 2 * side], 0, 6)].mean(axis=0) for side in (-1, 1)]
        mapped = [maps[components[t, k]] @ np.concatenate([[1], means[t, k], *around]) for k in range(2)]
        np.testing.assert_allclose(found[t], weights[t] @ mapped, atol=1e-4)
