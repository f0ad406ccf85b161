"""The files in datasets/."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from cifarlab.base.errors import UserError
from cifarlab.params import Settings, read_yaml, validate


class Form(Settings):
    """One way in which a data set is published."""

    format: Literal["cifar-binary", "cifar-python", "parquet", "idx", "scikit-learn-digits"]
    train: list[str] = []
    test: list[str] = []
    label: str = "label"  # The column or key, in formats that name theirs.
    archive: str | None = None  # It holds the train and test files.
    mirrors: list[str] = []
    sha256: dict[str, str] = {}  # The files to download.


class Manifest(Settings):
    name: str = Field(pattern=r"^\w[\w.-]*$")
    credit: str
    classes: list[str] = Field(min_length=2)
    counts: tuple[int, int]  # Training and test images.
    content: str | None = None  # A digest of pixels and labels, the same for every form.
    forms: list[Form] = Field(min_length=1)


def read_manifest(path: Path) -> Manifest:
    try:
        return validate(Manifest, read_yaml(path))
    except UserError as error:
        raise UserError(f"{path} is not a data set's manifest:\n{error}") from error
