"""Unpacks zip and tar archives as plain files, never outside the folder that they are given."""

import errno
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO

from cifarlab.base.errors import UserError
from cifarlab.base.files import NO_ROOM
from cifarlab.base.text import printable
from cifarlab.data.limits import require_file_count, require_space

DAMAGE: tuple[type[Exception], ...]
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)
DAMAGE += (OSError, ValueError)  # From gzip and bz2, and from offsets or names that make no sense.
with suppress(ImportError):  # Python can be built without Zstandard.
    from compression.zstd import ZstdError

    DAMAGE += (ZstdError,)

Entries = Iterator[tuple[str, IO[bytes]]]


def unpack(archive: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        entries = _tar_entries if tarfile.is_tarfile(archive) else _zip_entries
        for name, content in entries(archive, folder):
            path = PureWindowsPath(name)  # It knows both slashes, and PowerShell writes the other.
            if path.anchor or ".." in path.parts:
                raise _escape(archive, name)
            target = folder.joinpath(*path.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file)
    except (RuntimeError, UnicodeDecodeError) as error:  # Passwords, and names not in UTF-8.
        raise UserError(
            f"Could not unpack {archive} ({error}). Unpack it yourself and use the folder."
        ) from error
    except DAMAGE as error:
        if getattr(error, "errno", None) in (*NO_ROOM, errno.EACCES):
            raise
        raise UserError(
            printable(f"{archive} is not a whole zip or tar archive ({error}). ")
            + "Make or download it again."
        ) from error


def _tar_entries(archive: Path, folder: Path) -> Entries:
    with tarfile.open(archive) as tar:
        for count, member in enumerate(tar, 1):
            require_file_count(count, archive)
            require_space(member.size, folder, f"Unpacking {archive}")
            try:
                content = tar.extractfile(member)  # A link gives the entry that it points to.
            except KeyError:
                raise _escape(archive, member.name) from None
            if content:
                yield member.name, content


def _zip_entries(archive: Path, folder: Path) -> Entries:
    with zipfile.ZipFile(archive, metadata_encoding="utf-8") as packed:
        members = [m for m in packed.infolist() if not m.filename.endswith(("/", "\\"))]
        require_file_count(len(members), archive)
        require_space(sum(member.file_size for member in members), folder, f"Unpacking {archive}")
        yield from ((member.filename, packed.open(member)) for member in members)


def _escape(archive: Path, name: str) -> UserError:
    return UserError(f"{archive} has an entry that leads outside it: {name!r}. Remove that entry.")
