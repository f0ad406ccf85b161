"""Bicubic resampling as a matrix, since LiteRT has no such operation."""

import numpy as np


def bicubic(old: int, new: int) -> np.ndarray:
    """The share that each new position takes of each old one, by PyTorch's rule."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - centres[:, None])
    shares = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    return (shares[..., None] * (taps.clip(0, old - 1)[..., None] == np.arange(old))).sum(axis=1)
