"""The base of every stored record. The records' fields are the stored format."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from cifarlab.base.errors import UserError, reading
from cifarlab.base.files import Json, read_json, write_json

FORMAT_VERSION = 2


class Fields(BaseModel):
    """A field that format 1 lacks has a default, which is the whole migration."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Record(Fields):
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        with reading(path):
            return cls.parse(read_json(path), path)

    @classmethod
    def parse(cls, values: Json, path: Path) -> Self:
        if values["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} was written by a newer cifarlab. Upgrade cifarlab to open it.")
        return cls.model_validate(values)

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))
