"""The start of a network whose first layer is a frozen convolution named "whiten"."""

import numpy as np

from cifarlab.models import Network


def start(network: Network, images: np.ndarray) -> None:
    """Fill the first layer with filters whose outputs are uncorrelated, then their negatives."""
    kernel = network.get_layer("whiten").kernel
    shape = tuple(kernel.shape)
    windows = np.lib.stride_tricks.sliding_window_view(images, shape[:3], axis=(1, 2, 3))
    patches = windows.reshape(-1, np.prod(shape[:3])).astype(np.float64)
    variances, directions = np.linalg.eigh(patches.T @ patches / len(patches))
    # Grey images have directions with nothing in them but rounding errors. Those get no filter,
    # and the rest are exact in any precision, or training would learn errors that float32 lacks.
    filters = directions / np.sqrt(variances + 5e-4) * (variances > 1e-7)
    filters = filters.astype("bfloat16").astype(np.float32)
    kernel.assign(np.hstack([filters, -filters]).reshape(shape))
