"""Brings the project's code and data to a worker that shares no disk with the driver."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

from cifarlab.base.files import fingerprint, sha256
from cifarlab.data.dataset import Dataset
from cifarlab.sweep import remote

MESSAGE_BYTES = 1 << 24


@dataclass(frozen=True)
class Parcel:
    name: str  # After its content, so that a worker never gets the same one twice.
    folder: Path
    files: list[Path]

    def deliver(self, client: Client, worker: str) -> str:
        if not client.run(remote.has, self.name, workers=[worker])[worker]:
            for pieces in self._messages():
                client.run(remote.receive, self.name, pieces, workers=[worker])
        return self.name

    def _messages(self) -> Iterator[list[tuple[str, int, bytes]]]:
        pieces, size = [], 0
        for path in self.files:
            with path.open("rb") as file:
                for offset in range(0, path.stat().st_size or 1, MESSAGE_BYTES):
                    content = file.read(MESSAGE_BYTES)
                    pieces.append((path.relative_to(self.folder).as_posix(), offset, content))
                    if (size := size + len(content)) >= MESSAGE_BYTES:
                        yield pieces
                        pieces, size = [], 0
        yield [*pieces, (".whole", 0, b"")]


def code_parcel(source: Path) -> Parcel:
    files = sorted(source.rglob("*.py"))
    digest = fingerprint({path.relative_to(source).as_posix(): sha256(path) for path in files})
    return Parcel(f"code-{digest}", source, files)


def data_parcel(data: Dataset) -> Parcel:
    """The test set stays at home."""
    names = ["dataset.json", "x_train.npy", "y_train.npy", "x_val.npy", "y_val.npy"]
    return Parcel(f"data-{data.info['digest']}", data.folder, [data.folder / n for n in names])
