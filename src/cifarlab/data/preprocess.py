"""From a source to data/processed."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, atomic, fingerprint
from cifarlab.base.text import printable
from cifarlab.data.arrays import Spool, mean_and_deviation
from cifarlab.data.corrections import Corrections
from cifarlab.data.dataset import SPLITS, DataInfo, Preparation, Rows
from cifarlab.data.item import Item, Listing, used
from cifarlab.data.limits import MAX_UNREADABLE_SHARE, require_space
from cifarlab.data.listing import list_source
from cifarlab.data.own.names import natural, tidy
from cifarlab.data.pixels import Span, choose_levels, read_pixels
from cifarlab.data.public.official import list_raw, read_public, split_public
from cifarlab.data.reading import Reading, left_out
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.data.sources import identity
from cifarlab.data.splits import draw_splits, drop_duplicates, drop_leaks, join_groups

# Each value twice, since DVC copies the arrays to its cache before it links them.
BYTES_PER_PIXEL = {"normalized": 2 * 3 * 4, "bytes": 2 * 3}


def preprocess(
    data: DataSettings, raw: Path, settings: PreprocessSettings, output: Path
) -> tuple[list[Item], Reading]:
    """Write the arrays to `output`. Returns what became of each file, and the summary."""
    with atomic(output) as draft:
        listing = list_raw(raw) if data.is_manifest else list_source(data, draft.parent)
        corrections = Corrections(data, listing)
        count, size = len(used(listing.items)), settings.image_size
        needed = count * size**2 * BYTES_PER_PIXEL[settings.store]
        require_space(needed, draft.parent, f"{count:,} images at {size} pixels")
        spool, preparation = Spool(draft.parent / "pixels", size), Preparation(fit=settings.fit)
        signatures, spans = _read(data, listing, spool, preparation)

        items = used(listing.items)
        join_groups(items, signatures)
        if data.is_manifest:
            items, drawn = split_public(items, settings)
            corrections.apply()
        else:
            drawn = draw_splits(items, settings)
            corrections.apply()  # After the draw, so that a correction moves no image.
            drop_leaks(used(items))
            drop_duplicates(used(items))
            shuffled = {"train", *drawn}  # A given test set keeps its order.
            items.sort(key=lambda item: item.id if item.split in shuffled else 0)
        items = sorted(used(items), key=lambda item: SPLITS.index(str(item.split)))
        classes = listing.classes or sorted({str(item.label) for item in items}, key=natural)
        _require_usable(listing, items, classes)

        if deep := [item for item in used(listing.items) if item in spans]:
            trained = [item for item in deep if item.split == "train"] or deep
            levels = choose_levels([spans[item] for item in trained])
            preparation = Preparation(fit=settings.fit, levels=levels)
            read_pixels(listing, deep, spool, preparation)
            listing.notes.append("Deep pixels: {:g} is black and {:g} is white".format(*levels))

        draft.mkdir()
        rows = _rows(items, classes, signatures)
        info = _write(rows, np.array([item.row for item in items]), spool, settings, draft)
        info |= _digests(rows, classes)
        info |= {"classes": classes, "preparation": preparation.model_dump()}
        info |= {"settings": _with_effect(settings, drawn)}
        names: Json = {"name": listing.name, "source": identity(data), "credit": listing.credit}
        DataInfo(**names, **info, digest=fingerprint(info)).write(draft / "dataset.json")
    return listing.items, Reading.of(listing, drawn)


def labelled_images(
    settings: DataSettings, size: int, preparation: Preparation, scratch: Path
) -> Iterator[tuple[int, str, str, np.ndarray, np.ndarray]]:
    """The id, file, label, signature and pixels of every readable, labelled image of a source."""
    listing, spool = list_source(settings, scratch, 1), Spool(scratch / "pixels", size)
    corrections = Corrections(settings, listing)
    signatures, _ = _read(settings, listing, spool, preparation)
    corrections.apply()
    items = used(listing.items)
    pixels = (one for piece in spool.pieces(np.array([i.row for i in items])) for one in piece)
    for item, image in zip(items, pixels, strict=True):
        yield item.id, tidy(item.name), str(item.label), signatures[item.row], image


def _read(
    data: DataSettings, listing: Listing, spool: Spool, preparation: Preparation
) -> tuple[np.ndarray, dict[Item, Span]]:
    if data.is_manifest:
        return read_public(listing, spool, preparation), {}
    items = used(listing.items)
    for row, item in enumerate(items):
        item.row = row
    found = read_pixels(listing, items, spool, preparation)
    if len(items) - len(used(items)) > MAX_UNREADABLE_SHARE * len(items):
        named = "\n".join(map(printable, left_out(items)[0].lines()[1:]))
        raise UserError(
            f"More than {MAX_UNREADABLE_SHARE:.0%} of the {len(items):,} images cannot be read. "
            f"Replace or remove them.\n{named}"
        )
    return found


def _require_usable(listing: Listing, items: list[Item], classes: list[str]) -> None:
    trained = {item.label for item in items if item.split == "train"}
    if len(trained) < 2 or items[-1].split != "test":
        if listing.groups_from:
            raise UserError(
                f"The groups of {printable(listing.groups_from)} leave nothing to train or test "
                "on. Add images of more groups, or ignore them with -S data.group_column=none"
            )
        if any(item.status == "leaked" for item in listing.items):
            raise UserError(
                "Every test image is a copy of a training image. Leave the test folder out with "
                "data.exclude, and a test set will be drawn."
            )
        raise UserError("The data needs two classes with two different pictures each. Add more.")
    if untrained := [name for name in classes if name not in trained]:
        listing.notes.append(f"No training image has the class {', '.join(map(repr, untrained))}.")


def _rows(items: list[Item], classes: list[str], signatures: np.ndarray) -> Rows:
    number = {name: position for position, name in enumerate(classes)}
    return Rows(
        id=np.array([item.id for item in items], np.uint64),
        file=np.array([tidy(item.name) for item in items]),
        label=np.array([number[str(item.label)] for item in items], np.int32),
        group=np.array([item.group for item in items], np.uint64),
        split=np.array([item.split for item in items]),
        signature=signatures[[item.row for item in items]],
    )


def _write(
    rows: Rows, places: np.ndarray, spool: Spool, settings: PreprocessSettings, folder: Path
) -> Json:
    if settings.normalize == "unit":
        mean, std = np.zeros(3), np.full(3, 255.0)
    else:
        mean, std = mean_and_deviation(spool.histogram(places[rows.split == "train"]))
    rows.save(folder / "rows.npz")
    counts, scaling = {}, [mean, std] if settings.store == "normalized" else None
    for split in SPLITS:
        members = rows.split == split
        spool.write(places[members], scaling, folder / f"x_{split}.npy")
        np.save(folder / f"y_{split}.npy", rows.label[members])
        counts[split] = int(members.sum())
    return {"image_size": spool.size, "counts": counts, "mean": mean.tolist(), "std": std.tolist()}


def _digests(rows: Rows, classes: list[str]) -> Json:
    def digest(members: np.ndarray) -> str:
        columns = np.array([rows.id[members], rows.label[members]], "<u8")
        content = columns[:, np.lexsort(columns)].tobytes()
        return fingerprint([hashlib.sha256(content).hexdigest(), classes])

    splits = {split: digest(rows.split == split) for split in SPLITS}
    return {"version": digest(np.arange(len(rows))), "digests": splits}


def _with_effect(settings: PreprocessSettings, drawn: list[str]) -> Json:
    """DVC trains again when dataset.json changes, so it omits the settings that changed nothing."""
    idle = {
        "folds": True,
        "test_fraction": "test" not in drawn,
        "validation_fraction": "val" not in drawn and settings.validation_fraction > 0,
        "seed": not drawn,
    }
    return settings.model_dump(exclude={name for name, is_idle in idle.items() if is_idle})
