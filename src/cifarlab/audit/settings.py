"""The `audit` section of params.yaml, and the columns of what it writes."""

from typing import NamedTuple

from cifarlab.params import Settings, key


class AuditSettings(Settings):
    model: str = key("none", "a pretrained model whose features find wrong labels and odd images")


class Finding(NamedTuple):
    file: str
    split: str
    issue: str
    label: str
    suggestion: str
    score: float
    other_file: str
