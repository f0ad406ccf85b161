"""Images per second of each tutorial architecture, against stock Keras."""

import json

from benchmarks.common import measure

MODELS = ("basic", "strided", "deeper", "two_block", "vgg", "batchnorm")


def our_rate(model: str, **changes: object) -> float:
    shortened = {"models": [model], "train.epochs": 0.28} | changes
    return float(measure("ours", "default", 0, json.dumps(shortened))["rate"])


def main() -> None:
    for model in MODELS:
        stock, usual = measure("stock", model)["rate"], our_rate(model)
        plain = our_rate(model, **{"train.precision": "float32"})
        print(f"{model}: {stock:.0f}/s, {usual / stock:.2f}x, in float32 {plain / stock:.2f}x")


if __name__ == "__main__":
    main()
