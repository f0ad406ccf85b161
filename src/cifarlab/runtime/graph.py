"""Runs a network with ONNX Runtime, which starts and runs far quicker than TensorFlow."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cifarlab.base import cache
from cifarlab.base.parallel import cpu_has, usual_threads
from cifarlab.base.progress import with_progress

Outputs = dict[str, np.ndarray]
PIXELS_PER_BATCH = 32 * 32 * 32
PIXELS_PER_PIECE = 1 << 21


class Graph:
    """Each call runs on its caller's core: that beats sharing every operation between cores."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    @functools.cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        if not cpu_has("avx512_vnni"):  # Sums of int8 products would overflow. It halves the speed.
            options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:20]

    def __call__(self, pixels: np.ndarray) -> Outputs:
        # An int8 graph takes one image at a time, so that no image's scale affects another's.
        alone = self.session.get_inputs()[0].shape[0] == 1
        step = 1 if alone else max(1, PIXELS_PER_BATCH // pixels.shape[1] ** 2)
        parts = [
            self.session.run(None, {"pixels": pixels[at : at + step].astype(np.float32)})
            for at in range(0, len(pixels), step)
        ]
        names = [output.name for output in self.session.get_outputs()]
        return {name: np.concatenate([p[n] for p in parts]) for n, name in enumerate(names)}

    def features(self, pixels: np.ndarray, keep: bool = False) -> np.ndarray:
        """Those that are kept are computed once for each image, network and size."""
        keys = [self.digest + hashlib.sha256(image.data).hexdigest()[:32] for image in pixels]
        known = dict(zip(keys, cache.recall(keys), strict=True)) if keep else {}
        new = {
            key: self(image[None])["features"].astype(np.float16).tobytes()
            for key, image in zip(keys, pixels, strict=True)
            if not known.get(key)
        }
        if keep and new:
            cache.remember(new)
        content = b"".join(known.get(key) or new[key] for key in keys)
        return np.frombuffer(content, np.float16).reshape(len(pixels), -1).astype(np.float32)


def in_pieces[T](
    work: Callable[[np.ndarray], T], indices: np.ndarray, size: int, title: str
) -> Iterator[T]:
    """`work` on consecutive pieces of a data set's indices, on every core."""
    threads = usual_threads()
    rounds = -(-len(indices) * size**2 // (PIXELS_PER_PIECE * threads))
    count = min(len(indices), max(rounds, min(8, len(indices) // 64), 1) * threads)
    pool = ThreadPoolExecutor(threads)
    try:
        yield from with_progress(pool.map(work, np.array_split(indices, count)), title, count)
    finally:
        pool.shutdown(cancel_futures=True)
