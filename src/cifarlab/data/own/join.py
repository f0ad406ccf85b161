"""Matches the rows of a table to files, by name."""

import posixpath
from collections import defaultdict
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.data.images import named_like_an_image
from cifarlab.data.item import Item
from cifarlab.data.own.label_table import NoLabelsError, Row, read_rows
from cifarlab.data.own.names import SPLIT_WORDS, fold, split_named, tidy, words


def join_table(root: Path, table: str, files: list[Item], labelled: dict[str, str]) -> list[Item]:
    """Add a table's labels to `labelled`, and return its rows that name no file."""
    named = [SPLIT_WORDS[word] for word in words(table) if word in SPLIT_WORDS]
    split = named[-1] if len(set(named)) == 1 else None
    by_key = defaultdict(list)
    for file in files:  # With its folder too, since every folder may hold a 1.jpg.
        by_key["", _key(file.name)].append(file)
        if parent := _parent(file.name):
            by_key[parent, _key(file.name)].append(file)

    missing: list[Item] = []
    found = False
    for row in read_rows(root / table):
        row_split = split_named(row.split) or split
        typed = row.name.replace("\\", "/")
        candidates = by_key[_parent(typed), _key(typed)] or by_key["", _key(typed)]
        item = _find(row, table, row_split, candidates)
        if item is None:
            if found or named_like_an_image(row.name) or row.name.isdigit():  # Else a heading.
                missing.append(Item(row.name, status="missing", note=f"{table}, line {row.line}"))
        elif row.label:
            found, item.split = True, item.split or row_split
            if fold(labelled.setdefault(item.name, tidy(row.label))) != fold(row.label):
                raise UserError(
                    f"{table}, line {row.line}: {row.name} is labelled {row.label!r} here and "
                    f"{labelled[item.name]!r} before. Keep one of the two."
                )
    if not found:
        raise NoLabelsError(f"{table} names none of the images. Its ids must be their file names.")
    return missing


def _find(row: Row, table: str, split: str | None, candidates: list[Item]) -> Item | None:
    typed = fold(row.name).replace("\\", "/").removeprefix("./").lstrip("/")
    candidates = [item for item in candidates if not split or item.split in (None, split)]
    if folder := posixpath.dirname(typed):  # Either path may have more folders in front.
        homes = [(item, "/" + posixpath.dirname(fold(item.name))) for item in candidates]
        candidates = [i for i, at in homes if at.endswith(f"/{folder}")] or [
            i for i, at in homes if f"/{folder}".endswith(at.rstrip("/"))
        ]
    beside = posixpath.dirname(table) + "/"
    for narrower in (
        lambda name: f"/{fold(name)}".endswith(f"/{typed}"),
        lambda name: f"/{fold(name)}".rpartition(".")[0].endswith(f"/{typed}"),
        lambda name: name.startswith(beside),
    ):
        if len(candidates) > 1:
            candidates = [item for item in candidates if narrower(item.name)] or candidates
    if len(candidates) > 1:
        raise UserError(
            f"{table}, line {row.line}: {row.name!r} could be {candidates[0].name} or "
            f"{candidates[1].name}. Give whole paths, or name the table for its split: train.csv."
        )
    return candidates[0] if candidates else None


def _key(name: str) -> str:
    """A file's name without folders or type. Spreadsheets drop an id's leading zeros."""
    base = fold(name).rpartition("/")[2]
    stem = base.rpartition(".")[0] if named_like_an_image(base) and "." in base else base
    return stem.lstrip("0") if stem.isdigit() else stem


def _parent(name: str) -> str:
    return fold(posixpath.basename(posixpath.dirname(name)))
