"""Turns a table's file into numbered rows of text."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.own.names import spaced

TEXT = (".csv", ".tsv", ".txt", ".lst")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
RECORDS = (".json", ".jsonl", ".ndjson", ".parquet")
ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
]
SAMPLE_CHARACTERS = 4000

Lines = list[tuple[int, list[str]]]


def read_cells(path: Path) -> dict[str, Lines]:
    """Each sheet of a workbook under its name, or the one table of any other file."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            from python_calamine import CalamineWorkbook

            book = CalamineWorkbook.from_path(path)
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
        else:
            sheets = {"": _rows(path)}
    except Exception as error:  # Each format has its own errors for a damaged file.
        raise UserError(
            printable(f"{path.name} cannot be read as a table ({error}). Save it again as CSV.")
        ) from error
    return {name: lines for name, rows in sheets.items() if (lines := _lines(rows))}


def _lines(rows: list[list[Any]]) -> Lines:
    texts = ([as_text(cell) for cell in row] for row in rows)
    return [(number, cells) for number, cells in enumerate(texts, 1) if any(cells)]


def as_text(cell: Any) -> str:
    """A column with one gap in it is often saved with 7.0 for 7."""
    if isinstance(cell, list):
        return "|".join(map(as_text, cell))
    text = "" if cell is None or isinstance(cell, dict) else str(cell).strip()
    if text.endswith("0") and "." in text:
        return re.sub(r"^(\d+)\.0+$", r"\1", text)
    return text if text.isascii() or "\n" in text else spaced(text)


def _rows(path: Path) -> list[list[Any]]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        from pyarrow import parquet

        return _rows_of(parquet.read_table(path).to_pylist())
    text = _text(path.read_bytes())
    if suffix == ".json" and not re.search(r"}\s*\n{", text):
        return _rows_of(json.loads(text))
    if suffix in RECORDS:
        return _rows_of([json.loads(line) for line in text.split("\n") if line.strip()])
    from clevercsv import Detector

    dialect = Detector().detect(text[:SAMPLE_CHARACTERS], delimiters=list(",;\t|"))
    if not (dialect and dialect.delimiter) and suffix in (".txt", ".lst"):
        # A path may hold spaces too, so its type or its last folder shows where it ends.
        name = re.compile(r"(.*?\.(?:jpe?g|png|tiff?|bmp|webp)\b|.*/\S*|\S*)(.*)", re.IGNORECASE)
        parts = (name.findall(line.strip())[0] for line in text.splitlines())
        return [[first, *rest.split()] for first, rest in parts]
    separator = (dialect and dialect.delimiter) or ","
    return list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True))


def _text(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    return content.decode(encoding["encoding"] or "utf-8")


def _rows_of(records: Any) -> list[list[Any]]:
    """From a list of records, or from a mapping of files to labels, or of labels to files."""
    if isinstance(records, dict):
        if all(isinstance(value, str | int) for value in records.values()):
            return [["file", "label"], *map(list, records.items())]
        lists = [value for value in records.values() if isinstance(value, list)]
        records = lists[0] if len(lists) == 1 else []
    flat = [_flat(record) for record in records]
    headers = list(dict.fromkeys(key for record in flat for key in record))
    return [headers, *([record.get(key) for key in headers] for record in flat)]


def _flat(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        return dict(
            zip(("file", "label"), record if isinstance(record, list) else [record], strict=False)
        )
    if isinstance(record.get("data"), dict) and "annotations" in record:  # Label Studio's export.
        results = (
            r for a in record["annotations"] if not a.get("was_cancelled") for r in a["result"]
        )
        choices = {choice for result in results for choice in result["value"].get("choices", [])}
        return record["data"] | {"choice": sorted(choices)}
    return {k: v.get("choices") if isinstance(v, dict) else v for k, v in record.items()}
