"""Predictions as a table, JSON, CSV or a picture."""

import csv
import json
import sys
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic
from cifarlab.base.text import printable, spreadsheet_text
from cifarlab.data.images import decode
from cifarlab.data.own.names import tidy
from cifarlab.inference.classifier import Prediction

MOST_DRAWN = 60


def print_table(predictions: list[Prediction]) -> None:
    width = max(len(printable(p.label)) for p in predictions)
    lines = (
        f"{printable(p.label):<{width}}  {p.confidence:6.1%}  {printable(str(p.path))}"
        for p in predictions
    )
    print("\n".join(lines))


def print_json(predictions: list[Prediction]) -> None:
    rows = (
        {"path": p.path, "label": p.label, "probabilities": p.probabilities} for p in predictions
    )
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")


def print_csv(predictions: list[Prediction]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["path", "label", "confidence"])
    for p in predictions:
        names = (spreadsheet_text(tidy(str(name))) for name in (p.path, p.label))
        writer.writerow([*names, f"{p.confidence:.6f}"])


def draw_grid(predictions: list[Prediction], path: Path) -> None:
    from cifarlab.reporting.style import image_grid, short_labels

    if path.suffix.lower() != ".png" or path.resolve() in {
        Path(str(p.path)).resolve() for p in predictions
    }:
        raise UserError(
            f"--grid needs a .png file that is not among the images, which {path} is not."
        )
    shown, classes = predictions[:MOST_DRAWN], list(predictions[0].probabilities)
    names = dict(zip(classes, short_labels(classes), strict=True))
    images = [decode(Path(str(p.path)), 128) for p in shown]
    with atomic(path) as draft:
        image_grid(draft, images, [f"{names[p.label]}\n{p.confidence:.0%}" for p in shown])
