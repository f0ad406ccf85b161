"""All that the audit finds in a data set."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cifarlab.audit.labels import true_class_odds
from cifarlab.audit.pictures import oddness, poorness, spread_and_sharpness
from cifarlab.audit.settings import Finding
from cifarlab.base.errors import reading
from cifarlab.data.copies import families, pairs
from cifarlab.data.dataset import Dataset
from cifarlab.data.folds import AUTO_FOLDS, partition
from cifarlab.models.pretrained.backbone import Backbone, PretrainedOptions
from cifarlab.runtime.graph import in_pieces
from cifarlab.training import frozen


def audit(
    data: Dataset, backbone: Backbone, options: PretrainedOptions, ledger: Path
) -> list[Finding]:
    """The surest first. A score runs from 0.5, which is barely a finding, to 1."""
    rows, everything = data.rows, np.arange(len(data.rows))
    features = frozen.extract(frozen.open_graph(backbone, options, data.size), data, everything)
    known = data.indices("train", "val")
    counts, judge = frozen.memberships(partition(data, AUTO_FOLDS), everything)
    views = frozen.axes_of(backbone, features, known)
    odds = true_class_odds(views, rows.label, len(data.classes), counts, judge)
    pieces = in_pieces(
        lambda i: spread_and_sharpness(data.pixels(i)), everything, data.size, "Audit"
    )
    poor = poorness(*np.concatenate(list(pieces)).T)
    odd = np.maximum(oddness(features, rows.group, known), 0)

    def finding(
        row: int, issue: str, score: float, suggestion: str = "", twin: str = ""
    ) -> Finding:
        label = data.classes[rows.label[row]]
        return Finding(
            rows.file[row], rows.split[row], issue, label, suggestion, round(score, 4), twin
        )

    found = list(_left_out_twins(ledger))
    originals = families(len(rows), pairs(rows.signature))
    for row, wrong in enumerate(1 - odds[everything, rows.label]):
        if originals[row] != row:
            found.append(finding(row, "duplicate", 0.9, twin=rows.file[originals[row]]))
        if poor[row] > 1:  # Such a picture is odd too, and any label is wrong for it.
            found.append(finding(row, "quality", poor[row] / (1 + poor[row])))
        elif odd[row] > 1:
            found.append(finding(row, "outlier", odd[row] / (1 + odd[row])))
        elif wrong > 0.5 and odds[row].argmax() != rows.label[row]:
            found.append(finding(row, "label", wrong, data.classes[odds[row].argmax()]))
    return sorted(found, key=lambda finding: -finding.score)


def _left_out_twins(ledger: Path) -> Iterator[Finding]:
    """Preprocessing has dropped exact copies, and those that leaked between splits."""
    with reading(ledger), ledger.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["twin"]:
                yield Finding(row["file"], "", "duplicate", row["label"], "", 1.0, row["twin"])
