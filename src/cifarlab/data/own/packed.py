"""Images that are no files: NumPy arrays, a CSV of pixels, and Hugging Face's parquet files."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.item import Item
from cifarlab.data.limits import require_file_count
from cifarlab.data.own.cells import as_text
from cifarlab.data.own.names import split_in, split_of
from cifarlab.data.own.table import Table, take_splits

FEWEST_PIXELS = 64


class Pack(NamedTuple):
    name: str
    size: int
    columns: dict[str, list[Any]]
    images: Callable[[], Iterable[Any]]


class Packed:
    def __init__(self, root: Path, files: list[Item], stated: list[str]) -> None:
        self.packs: list[Pack] = []
        self.files = [item for item in files if _is_packed(root / item.name)]
        arrays: dict[str, np.ndarray] = {}
        for item in self.files:
            path = root / item.name
            try:
                if path.suffix.lower() == ".npy":
                    arrays[item.name[:-4]] = np.load(path, mmap_mode="r")
                elif path.suffix.lower() == ".npz":
                    with np.load(path) as stored:
                        arrays |= {f"{item.name}/{k}": np.asarray(v) for k, v in stored.items()}
                else:
                    read = _parquet if path.suffix.lower() == ".parquet" else _pixel_table
                    self.packs += read(path, item.name)
            except Exception as error:  # Each format has its own errors for a damaged file.
                raise UserError(
                    printable(f"{item.name} cannot be read ({error}). Replace or exclude it.")
                ) from error
        self.packs += _arrays(arrays)
        require_file_count(sum(pack.size for pack in self.packs), root)
        rows: Counter[str] = Counter()
        self.tables = [_table(pack, rows, stated) for pack in self.packs]

    def contents(self, wanted: list[Item]) -> Iterator[Any]:
        chosen = set(wanted)
        for pack, table in zip(self.packs, self.tables, strict=True):
            try:
                pairs = zip(table.items, pack.images(), strict=True)
                yield from (content for item, content in pairs if item in chosen)
            except (OSError, ValueError) as error:
                raise UserError(printable(f"{pack.name} is damaged. Replace it.")) from error


def _table(pack: Pack, rows: Counter[str], stated: list[str]) -> Table:
    columns = {header: [as_text(cell) for cell in cells] for header, cells in pack.columns.items()}
    table = Table(pack.name, [], list(range(1, pack.size + 1)), columns)
    take_splits(table, pack.size, stated)
    around = next(
        filter(None, (split_of(part, stated) for part in pack.name.split("/")[::-1])), None
    )
    table.splits = [split or around for split in table.splits]
    for split in (split or "train" for split in table.splits):
        table.items.append(Item(f"{split}/{rows[split]}"))
        rows[split] += 1
    return table


def _is_packed(path: Path) -> bool:
    if path.suffix.lower() == ".csv" and path.is_file():
        with path.open("rb") as file:
            row = [file.readline(1 << 22) for _ in range(2)][1]
        return (
            sum(map(bytes.isdigit, row.replace(b",", b" ").replace(b".", b"").split()))
            >= FEWEST_PIXELS
        )
    return path.suffix.lower() in (".npy", ".npz", ".parquet")


def _pictures(values: np.ndarray) -> np.ndarray | None:
    """As rows of height, width and perhaps colour, if that is what they are."""
    if values.dtype.kind not in "uif" or not values.size:
        return None
    if values.ndim == 2 and values.shape[1] >= FEWEST_PIXELS:
        colours = 3 if math.isqrt(values.shape[1]) ** 2 != values.shape[1] else 1
        side = math.isqrt(values.shape[1] // colours)
        if side * side * colours != values.shape[1] or (values.sum(axis=1) == 1).all():
            return None
        # Colours come interleaved or in planes. The right way has the smoother columns.
        ways = (
            values.reshape(-1, side, side, colours),
            values.reshape(-1, colours, side, side).transpose(0, 2, 3, 1),
        )
        values = min(ways, key=lambda way: np.abs(np.diff(way[:50].astype(float), axis=1)).mean())
    if values.ndim == 4 and values.shape[3] > 4 and values.shape[1] in (1, 3, 4):
        values = values.transpose(0, 2, 3, 1)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[..., 0]
    if values.ndim != 3 and values.shape[3:] not in ((3,), (4,)):
        return None
    whole_bytes = values.dtype.kind != "f" and values.min() >= 0 and 127 < values.max() < 256
    return values.astype(np.uint8, copy=False) if whole_bytes else values


def _arrays(arrays: dict[str, np.ndarray]) -> Iterator[Pack]:
    """Each array of images, with the arrays of its split and length as its columns."""
    found = {name: _pictures(values) for name, values in arrays.items()}
    for name, pictures in found.items():
        if pictures is None:
            continue
        columns = {}
        for other, values in arrays.items():
            apart = ".npz/" in name and name.rpartition("/")[0] != other.rpartition("/")[0]
            if (
                found[other] is None
                and split_in(other)[0] == split_in(name)[0]
                and values.shape[:1] == pictures.shape[:1]
                and not (apart and _has_columns(name, found))
            ):
                rows = values.reshape(len(values), -1)
                rows = rows.astype(str) if rows.dtype.kind == "S" else rows
                cells = rows[:, 0] if rows.shape[1] == 1 else map(np.flatnonzero, rows)
                columns[split_in(other.rpartition("/")[2])[1] or "label"] = [
                    c.tolist() for c in cells
                ]
        yield Pack(name, len(pictures), columns, pictures.__iter__)


def _has_columns(name: str, found: dict[str, np.ndarray | None]) -> bool:
    file = name.rpartition("/")[0] + "/"
    return any(other.startswith(file) and pictures is None for other, pictures in found.items())


def _pixel_table(path: Path, name: str) -> Iterator[Pack]:
    from pyarrow import csv

    with path.open("rb") as file:
        first = file.readline().decode("utf-8-sig").split(",")[:3]
    headerless = (
        all(cell.replace(".", "").isdigit() for cell in first[1:])
        and first[1:] != ["1", "2"]
        and first[0][:1].isdigit()
    )
    table = csv.read_csv(
        path, csv.ReadOptions(autogenerate_column_names=headerless, block_size=1 << 24)
    )
    headers = table.column_names
    if len(headers) < FEWEST_PIXELS:  # One cell holds them all, with spaces between.
        pixels = [max(headers, key=lambda header: len(str(table[header][0])))]
        values = np.stack(
            [np.array(cell.split(), np.int32) for cell in table[pixels[0]].to_pylist()]
        )
    else:
        pixels = [header for header in headers if any(map(str.isdigit, header))]
        if headerless and _pictures(np.zeros((1, len(pixels) - 1))) is not None:
            ends = sorted((headers[0], headers[-1]), key=lambda h: len(table[h].unique()) < 2)
            pixels.remove(ends[0])
        values = np.stack([table[header].to_numpy() for header in pixels], axis=1)
    if (pictures := _pictures(values)) is not None:
        columns = {header: table[header].to_pylist() for header in set(headers).difference(pixels)}
        yield Pack(name, len(pictures), dict(sorted(columns.items())), pictures.__iter__)


def _parquet(path: Path, name: str) -> Iterator[Pack]:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    schema = file.schema_arrow
    holders = [column.name for column in schema if "binary" in str(column.type)]
    if not holders:
        return
    columns = file.read([header for header in schema.names if header not in holders]).to_pydict()
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    for header, feature in described.get("info", {}).get("features", {}).items():
        if isinstance(feature, dict) and "names" in feature and header in columns:
            classes = dict(enumerate(feature["names"]))  # An unlabelled row has -1.
            columns[header] = [classes.get(number) for number in columns[header]]

    def images() -> Iterator[bytes]:
        for batch in file.iter_batches(64, columns=holders[:1]):
            for cell in batch[0].to_pylist():
                yield (cell.get("bytes") if isinstance(cell, dict) else cell) or b""

    yield Pack(name, file.metadata.num_rows, columns, images)
