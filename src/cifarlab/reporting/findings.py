"""The audit's findings, as the report shows them."""

import csv
import io
from collections import defaultdict
from pathlib import Path

import numpy as np

from cifarlab.base.errors import reading
from cifarlab.base.text import spreadsheet_text
from cifarlab.data.dataset import Dataset
from cifarlab.reporting.pictures import Tile

Findings = dict[str, list[dict[str, str]]]  # The rows of each issue, the surest first.

SHOWN = 12
SPLIT_NAMES = {"train": "training", "val": "validation"}


def read_findings(path: Path) -> Findings:
    findings = defaultdict(list)
    with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            findings[row["issue"]].append(row)
    return dict(findings)


def finding_tiles(findings: Findings, data: Dataset) -> dict[str, list[Tile]]:
    files = data.rows.file.tolist() if findings else []
    places = {spreadsheet_text(file): index for index, file in enumerate(files)}

    def tile(row: dict[str, str]) -> Tile:
        indices = [places[file] for file in (row["file"], row["other_file"]) if file in places]
        lines = [f"labelled {row['label']}, in {SPLIT_NAMES.get(row['split'], row['split'])}"]
        if row["suggestion"]:
            lines.insert(0, f"looks like {row['suggestion']}")
        names = " and ".join(filter(None, (row["file"], row["other_file"])))
        return Tile(list(data.pixels(np.array(indices, int))), lines, names)

    return {issue: [tile(row) for row in rows[:SHOWN]] for issue, rows in findings.items()}


def example_corrections(findings: Findings) -> str:
    """A corrections.csv that acts on the surest finding of each issue."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    rows = {
        rows[0]["file"]: rows[0]["suggestion"] if issue == "label" else "exclude"
        for issue, rows in findings.items()
    }
    writer.writerows([("file", "label"), *rows.items()])
    return text.getvalue()
