"""From a source to data/processed."""

import hashlib
import re
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import FORMAT_VERSION, Json, atomic, fingerprint, read_json, write_json
from cifarlab.base.progress import with_progress
from cifarlab.data.archives import unpack
from cifarlab.data.arrays import Spool, mean_and_deviation
from cifarlab.data.images import decode_all, named_like_an_image, resize
from cifarlab.data.item import Item
from cifarlab.data.ledger import require_readable
from cifarlab.data.limits import MAX_CLASSES, require_space
from cifarlab.data.own.layout import list_items
from cifarlab.data.own.names import tidy
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.data.splits import assign_splits, drop_duplicates

BYTES_PER_PIXEL = 2 * 3 * 4  # As float32, twice: DVC copies to its cache before it links.


def preprocess(
    data: DataSettings, raw: Path, settings: PreprocessSettings, output: Path
) -> list[Item]:
    """Write the arrays to `output`, and return what became of each file."""
    with atomic(output) as draft, tempfile.TemporaryFile(dir=draft.parent) as file:
        spool = Spool(file, settings.image_size)
        if data.is_manifest:
            source, items = _read_public(raw, spool, draft.parent)
        else:
            source, items = _read_own(data.source, spool, draft.parent)
        drop_duplicates(_used(items), whole_test_set=data.is_manifest)
        splits = assign_splits(_used(items), settings)
        classes = source.get("classes") or sorted(
            {str(i.label) for i in _used(items)}, key=_natural
        )
        _require_usable(splits, classes)
        draft.mkdir()
        described = {"name": source["name"], "credit": source.get("credit"), "classes": classes}
        write_json(
            draft / "dataset.json", described | _write(splits, classes, spool, settings, draft)
        )
    return items


def _used(items: list[Item]) -> list[Item]:
    return [item for item in items if item.status == "used"]


def _natural(name: str) -> list[str]:
    """Class 2 comes before class 10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name]


def _require_room(count: int, size: int, folder: Path) -> None:
    require_space(
        count * size * size * BYTES_PER_PIXEL, folder, f"{count:,} images at {size} pixels"
    )


def _read_public(raw: Path, spool: Spool, scratch: Path) -> tuple[Json, list[Item]]:
    source, size = read_json(raw / "source.json"), spool.shape[0]
    images, labels = np.load(raw / "images.npy", mmap_mode="r"), np.load(raw / "labels.npy")
    _require_room(len(labels), size, scratch)
    items = []
    for row, (pixels, label) in enumerate(zip(np.asarray(images), labels, strict=True)):
        split = "train" if row < source["counts"][0] else "test"
        items.append(Item(f"{source['name']}/{row}", source["classes"][label], split))
        fitted = pixels if pixels.shape == spool.shape else resize(Image.fromarray(pixels), size)
        spool.add(items[-1], fitted.tobytes())
    return source, items


def _read_own(source: Path, spool: Spool, scratch: Path) -> tuple[Json, list[Item]]:
    root, size, name = source, spool.shape[0], source.resolve().name
    if source.is_file():
        root, name = scratch / "unpacked", re.sub(r"(\.tar)?\.\w+$", "", name)
        unpack(source, root)
    items = list_items(root)
    labelled = _used(items)
    _require_few_classes(len({item.label for item in labelled}))
    _require_room(len(labelled), size, scratch)
    with closing(decode_all(root, [item.name for item in labelled], size)) as results:
        shown = with_progress(results, "Reading images", len(labelled))
        for item, result in zip(labelled, shown, strict=True):
            if not isinstance(result, str):
                spool.add(item, result)
            elif named_like_an_image(item.name) or not Path(item.name).suffix:
                item.leave_out("unreadable", result)
            else:
                item.leave_out("not an image")
    require_readable(items)
    return {"name": tidy(name)}, items


def _require_few_classes(count: int) -> None:
    if count > MAX_CLASSES:
        raise UserError(
            f"The data has {count:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check that the folders or the label column hold classes, not single images."
        )


def _require_usable(splits: dict[str, list[Item]], classes: list[str]) -> None:
    trained = {item.label for item in splits["train"]}
    if len(trained) < 2 or not splits["test"]:
        raise UserError("The data needs two classes with two different pictures each. Add more.")
    if untrained := [name for name in classes if name not in trained]:
        warn(f"No training image has the class {', '.join(map(repr, untrained))}.")


def _write(
    splits: dict[str, list[Item]],
    classes: list[str],
    spool: Spool,
    settings: PreprocessSettings,
    folder: Path,
) -> Json:
    if settings.normalize == "unit":
        mean, std = np.zeros(3), np.full(3, 255.0)
    else:
        mean, std = mean_and_deviation(spool.histogram(splits["train"]))
    number = {name: position for position, name in enumerate(classes)}
    digests = {}
    for split, items in splits.items():
        spool.write(items, mean, std, folder / f"x_{split}.npy")
        np.save(
            folder / f"y_{split}.npy", np.array([number[str(i.label)] for i in items], np.int32)
        )
        content = b"".join(sorted(item.digest + str(item.label).encode() for item in items))
        digests[split] = hashlib.sha256(content).hexdigest()[:20]
    info = {
        "format_version": FORMAT_VERSION,
        "image_size": settings.image_size,
        "counts": {split: len(items) for split, items in splits.items()},
        "mean": mean.tolist(),
        "std": std.tolist(),
        "settings": settings.model_dump(),
        "digests": digests,
    }
    return info | {"digest": fingerprint([info, classes])}
