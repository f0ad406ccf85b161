"""What `mlflow.pyfunc.load_model` runs. Each logged model carries a copy, which stands alone."""

import importlib
from pathlib import Path

import mlflow
import numpy as np
from mlflow.exceptions import MlflowException


class PixelModel:
    def __init__(self, folder: str) -> None:
        try:
            self.model = mlflow.keras.load_model(folder)
            self.run = lambda pixels: self.model.predict(pixels, verbose=0)
        except (TypeError, ValueError):  # It has layers of the user's own.
            inference = importlib.import_module("cifarlab.inference.classifier")
            self.model = inference.Classifier(Path(folder, "data/model.keras"))
            self.run = lambda pixels: self.model.probabilities(np.rint(pixels).astype(np.uint8))

    def get_raw_model(self) -> object:
        return self.model

    def predict(self, pixels: np.ndarray, params: object = None) -> np.ndarray:
        low, high = pixels.min(), pixels.max()
        if 0 < high <= 1.001 or not -0.5 < low <= high < 255.5:
            raise MlflowException.invalid_parameter_value(
                f"This model takes RGB pixels from 0 to 255, and got {low:.3g} to {high:.3g}. "
                "Do not divide by 255 or normalize: it does that itself."
            )
        return np.asarray(self.run(pixels))


def _load_pyfunc(folder: str) -> PixelModel:
    return PixelModel(folder)
