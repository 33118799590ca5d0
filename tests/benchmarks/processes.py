"""Simulated processes. Each draws `count` good units of `width` characteristics, with a sigma near 1."""

import numpy as np


def independent(random, count, width):
    return random.normal(size=(count, width))


def correlated(random, count, width):
    """Draw units from three latent factors, which are the same for every baseline of one width."""
    loadings = np.random.default_rng(width).normal(size=(3, width))
    values = random.normal(size=(count, 3)) @ loadings + 0.5 * independent(random, count, width)
    return values / np.sqrt(np.square(loadings).sum(axis=0) + 0.25)


def gauged(step):
    """The step is in sigmas. The process is centred anywhere between two steps."""

    def draw(random, count, width):
        return 100 + step * np.round(independent(random, count, width) / step + random.random(width))

    return draw


def cavities(random, count, width):
    return correlated(random, count, width) + random.normal(0, 4, (4, width))[random.integers(4, size=count)]


GAUSSIAN = {"Gaussian": independent, "Gaussian, correlated": correlated}
OTHERS = {
    "lognormal, 0.5": lambda *given: np.exp(0.5 * correlated(*given)),
    "lognormal, 1": lambda *given: np.exp(independent(*given)),
    "half-normal": lambda *given: np.abs(independent(*given)),
    "gamma, shape 4": lambda random, *shape: random.gamma(4, size=shape),
    "Student, 4": lambda random, *shape: random.standard_t(4, size=shape),
    "flat": lambda random, *shape: random.uniform(-1.7, 1.7, shape),
    "step 2 sigma": gauged(2),
    "step 5 sigma": gauged(5),
    "four cavities": cavities,
}
