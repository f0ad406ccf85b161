"""Preprocessing and prediction on folders of image files, against Keras's own ways.

Give it a model file, such as models/fast-0/model.keras.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import dataset, quickest, recipe
from cifarlab.base.backend import keras
from cifarlab.data.preprocess import preprocess
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.inference.classifier import Classifier


def write_folders(root: Path) -> None:
    """CIFAR-10 as 60,000 PNG files, and 200 of it blown up to grainy 12-megapixel JPEG files."""
    data = dataset(recipe("default"))
    grain = np.random.default_rng(0).integers(12, size=(3000, 4000, 1), dtype=np.uint8)
    for row, label in enumerate(data.rows.label):
        picture = Image.fromarray(data.pixels(np.array([row]))[0])
        (root / f"small/{label}").mkdir(parents=True, exist_ok=True)
        picture.save(root / f"small/{label}/{row}.png", compress_level=1)
        if row < 200:
            (root / f"photos/{row % 2}").mkdir(parents=True, exist_ok=True)
            large = np.minimum(np.asarray(picture.resize((4000, 3000))), 243) + grain
            Image.fromarray(large).save(root / f"photos/{row % 2}/{row}.jpg", quality=92)


def keras_folder(folder: Path, **options: object) -> Iterable[object]:
    return keras.utils.image_dataset_from_directory(
        folder, image_size=(32, 32), verbose=False, **options
    )


def compare_preprocessing(folder: Path) -> None:
    source, settings = DataSettings(source=folder), PreprocessSettings()
    ours = quickest(lambda: preprocess(source, folder, settings, folder.with_name("out")), 2)
    theirs = quickest(lambda: sum(1 for _ in keras_folder(folder)), 2)
    print(f"preprocess {folder.name}: {ours:.1f} s, Keras {theirs:.1f} s: {theirs / ours:.1f}x")


def compare_prediction(model: Path, folder: Path) -> None:
    classifier, network = Classifier(model), keras.saving.load_model(model)
    ours = quickest(lambda: classifier.predict(folder))
    theirs = quickest(lambda: network.predict(keras_folder(folder, labels=None), verbose=0))
    print(f"predict 6,000 files: {ours:.1f} s, Keras {theirs:.1f} s: {theirs / ours:.1f}x")
    command = ["cifarlab", "predict", "--model", str(model), str(next(folder.iterdir()))]
    print(f"one image from the shell: {quickest(lambda: subprocess.check_output(command)):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_folders(Path(scratch))
        compare_preprocessing(Path(scratch, "photos"))
        compare_preprocessing(Path(scratch, "small"))
        compare_prediction(Path(sys.argv[1]), Path(scratch, "small/0"))
