"""Predictions as a table, JSON, CSV or pictures."""

import csv
import itertools
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, atomic
from cifarlab.base.parallel import cores
from cifarlab.base.text import printable, spreadsheet_text
from cifarlab.data.images import decode
from cifarlab.data.own.names import tidy
from cifarlab.inference.classifier import Classifier, Prediction
from cifarlab.reporting.pictures import SIDE, Tile, drawable, overlay, save_tiles

MOST_DRAWN = 60
LONGEST_STEM = 55  # At four bytes a letter, the name still fits a file system.


def print_table(predictions: list[Prediction]) -> None:
    width = max(len(printable(p.label)) for p in predictions)
    lines = (
        f"{printable(p.label):<{width}}  {p.confidence:6.1%}  {printable(str(p.path))}"
        + ("  (unsure)" if p.unsure else "")
        for p in predictions
    )
    print("\n".join(lines))


def as_json(p: Prediction) -> Json:
    return {"path": p.path, "label": p.label, "unsure": p.unsure, "probabilities": p.probabilities}


def print_json(predictions: list[Prediction]) -> None:
    print("[\n" + ",\n".join(json.dumps(as_json(p)) for p in predictions) + "\n]")


def print_csv(predictions: list[Prediction]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["path", "label", "confidence"])
    for p in predictions:
        names = (spreadsheet_text(tidy(str(name))) for name in (p.path, p.label))
        writer.writerow([*names, f"{p.confidence:.6f}"])


def draw_grid(predictions: list[Prediction], path: Path) -> None:
    if path.suffix.lower() != ".png" or path.resolve() in _inputs(predictions):
        raise UserError(
            f"--grid needs a .png file that is not among the images, which {path} is not."
        )
    caption = _captions(list(predictions[0].probabilities))
    tiles = [Tile([decode(str(p.path), 160)], caption(p)) for p in predictions[:MOST_DRAWN]]
    with atomic(path) as draft:
        save_tiles(tiles, draft)


def explain(classifier: Classifier, predictions: list[Prediction], folder: Path) -> None:
    """Draw each image as the model got it, beside what it looked at."""
    targets: dict[str, Path] = {}  # By a name without case, which some disks ignore.
    for p in predictions:
        stem = Path(str(p.path)).stem[:LONGEST_STEM]
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.explained.png" for n in itertools.count(1))
        name = next(name for name in names if name.casefold() not in targets)
        targets[name.casefold()] = folder / name
    if folder.is_file() or _inputs(predictions) & {path.resolve() for path in targets.values()}:
        raise UserError(f"--explain would overwrite {folder} or an image in it. Name a new folder.")
    caption = _captions(classifier.classes)

    def draw(p: Prediction, target: Path) -> None:
        pixels = classifier.prepare(Path(str(p.path)))
        views = [pixels, overlay(pixels, classifier.attention(pixels[None])[0])]
        tile = Tile(views, [", ".join(caption(p))], printable(tidy(str(p.path))))
        with atomic(target) as draft:
            save_tiles([tile], draft, side=SIDE)

    pool = ThreadPoolExecutor(cores())
    try:
        list(pool.map(draw, predictions, targets.values()))
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"Drew what the model looked at in {printable(str(folder))}.", file=sys.stderr)


def _inputs(predictions: list[Prediction]) -> set[Path]:
    return {Path(str(p.path)).resolve() for p in predictions}


def _captions(classes: list[str]) -> Callable[[Prediction], list[str]]:
    names = dict(zip(classes, drawable(classes), strict=True))
    return lambda p: [names[p.label], f"{p.confidence:.0%}{', unsure' if p.unsure else ''}"]
