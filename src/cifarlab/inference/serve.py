"""Answers requests that hold encoded images."""

import base64
import binascii
import io

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.data.images import decode
from cifarlab.inference.classifier import Classifier
from cifarlab.tracking.model_server import run_server

MAX_REQUEST_BYTES = 64_000_000
MAX_IMAGES = 1000


def serve(classifier: Classifier, host: str, port: int) -> None:
    def answer(texts: list[object]) -> list[Json]:
        if not 0 < len(texts) <= MAX_IMAGES:
            raise UserError(f"Send from 1 to {MAX_IMAGES:,} images in a request.")
        pixels = np.array([_pixels(text, n, classifier.size) for n, text in enumerate(texts, 1)])
        predictions = map(classifier.describe, classifier.probabilities(pixels))
        return [{"label": p.label, "probabilities": p.probabilities} for p in predictions]

    run_server(answer, host, port, MAX_REQUEST_BYTES)


def _pixels(text: object, number: int, size: int) -> np.ndarray:
    try:
        return decode(io.BytesIO(base64.b64decode(text)), size)  # type: ignore[arg-type]
    except (binascii.Error, TypeError, ValueError) as error:
        raise UserError(f"Image {number} is not base64 text. Encode the file's bytes.") from error
    except UserError as error:
        raise UserError(f"Image {number} cannot be used: {error}") from error
