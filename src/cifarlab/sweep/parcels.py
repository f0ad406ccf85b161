"""Brings the project's code and data to a worker that shares no disk with the driver."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

from cifarlab.base.code import imported, named_files
from cifarlab.base.files import fingerprint, sha256
from cifarlab.base.workspace import ARCHITECTURES, PACKAGE, PARAMS_FILE
from cifarlab.data.dataset import Dataset
from cifarlab.sweep import remote

MESSAGE_BYTES = 1 << 24


@dataclass(frozen=True)
class Parcel:
    name: str  # After its content, so that a worker never gets the same one twice.
    files: dict[str, Path]

    def deliver(self, client: Client, worker: str) -> str:
        if not client.run(remote.has, self.name, workers=[worker])[worker]:
            for pieces in self._messages():
                client.run(remote.receive, self.name, pieces, workers=[worker])
        return self.name

    def _messages(self) -> Iterator[list[tuple[str, int, bytes]]]:
        pieces, size = [], 0
        for name, path in self.files.items():
            with path.open("rb") as file:
                for offset in range(0, path.stat().st_size or 1, MESSAGE_BYTES):
                    content = file.read(MESSAGE_BYTES)
                    pieces.append((name, offset, content))
                    if (size := size + len(content)) >= MESSAGE_BYTES:
                        yield pieces
                        pieces, size = [], 0
        yield [*pieces, (".whole", 0, b"")]


def code_parcel(root: Path, modules: list[str], options: list[object]) -> Parcel:
    """The library and the project's architectures, laid out as a project that holds both."""
    used = [*imported(modules).values(), *named_files(modules, options)]
    files = {f"cifarlab/{path.relative_to(PACKAGE)}": path for path in PACKAGE.rglob("*.py")}
    for path in [
        *used,
        *(root / ARCHITECTURES).rglob("*.py"),
        root / "dvc.yaml",
        root / PARAMS_FILE,
    ]:
        if path.is_relative_to(root) and not path.is_relative_to(PACKAGE):
            files[str(path.relative_to(root))] = path
    return Parcel(
        f"code-{fingerprint({name: sha256(path) for name, path in files.items()})}", files
    )


def data_parcel(data: Dataset) -> Parcel:
    """The test images stay at home."""
    names = ["dataset.json", "rows.npz", "x_train.npy", "x_val.npy"]
    return Parcel(f"data-{data.info.digest}", {name: data.folder / name for name in names})
