"""Images per second of a reference recipe as its tutorial writes it: float32, `fit` on arrays."""

import json
import sys

from benchmarks.common import dataset, quickest, recipe
from cifarlab.base.backend import keras
from cifarlab.models import build_network

IMAGES = 4000


def main(model: str) -> None:
    params = recipe(f"reference-{model}")
    data = dataset(recipe("default"))
    rows, settings = data.indices("train")[:IMAGES], params["train"]
    images, labels = data.pixels(rows).astype("float32") / 255, data.rows.label[rows]
    network = build_network(model, params["arch"][model], 32, 10)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    network.compile(settings["optimizer"], loss, metrics=["accuracy"])
    seconds = quickest(lambda: network.fit(images, labels, settings["batch_size"], verbose=0), 4)
    print(json.dumps({"rate": IMAGES / seconds}))


if __name__ == "__main__":
    main(sys.argv[1])
