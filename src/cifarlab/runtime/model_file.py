"""A .keras file is a zip. Entries that Keras ignores make it all that prediction needs."""

import json
import zipfile
from pathlib import Path

from cifarlab.base.errors import UserError, reading
from cifarlab.base.files import Json
from cifarlab.base.records import Record
from cifarlab.data.dataset import Preparation

CARD, GRAPH, ARRAYS = "cifarlab.json", "cifarlab.onnx", "cifarlab.npz"


class Card(Record):
    classes: list[str]
    image_size: int
    preparation: Preparation = Preparation()
    model: str | None = None
    arch: Json = {}
    credit: str | None = None  # For pretrained weights.
    temperature: float = 1  # Logits are divided by it, here and in the Keras model.
    least_confidence: float = 0.5  # An image below either of these is `unsure`.
    least_likeness: float = -1


def read_entry(path: Path, name: str) -> bytes | None:
    if path.suffix != ".keras" and not zipfile.is_zipfile(path):
        return None
    with reading(path), zipfile.ZipFile(path) as archive:
        return archive.read(name) if name in archive.namelist() else None


def read_card(path: Path) -> Card:
    if not (content := read_entry(path, CARD)):
        raise UserError(f"{path} is not a cifarlab model. Give a model.keras from models/.")
    return Card.parse(json.loads(content), path)
