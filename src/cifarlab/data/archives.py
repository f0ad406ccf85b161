"""Unpacks zip and tar archives, never outside the folder that they are given."""

import lzma
import tarfile
import zipfile
import zlib
from pathlib import Path

from cifarlab.data.limits import require_file_count, require_space
from cifarlab.errors import UserError

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


def unpack(archive: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if tarfile.is_tarfile(archive):
            _unpack_tar(archive, folder)
        else:
            _unpack_zip(archive, folder)
    except tarfile.FilterError as error:
        raise _escape(archive, error.tarinfo.name) from error
    except DAMAGE as error:
        raise UserError(
            f"{archive} is not a whole zip or tar archive ({error}). Make or download it again."
        ) from error
    except (RuntimeError, UnicodeDecodeError) as error:  # Passwords, and names not in UTF-8.
        raise UserError(
            f"Could not unpack {archive} ({error}). Unpack it yourself and use the folder."
        ) from error


def _unpack_tar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        for count, member in enumerate(tar, 1):
            require_file_count(count, archive)
            require_space(member.size, folder, f"Unpacking {archive}")
            tar.extract(member, folder, filter="data")


def _unpack_zip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive, metadata_encoding="utf-8") as packed:
        members = packed.infolist()
        require_file_count(len(members), archive)
        require_space(sum(member.file_size for member in members), folder, f"Unpacking {archive}")
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # As PowerShell writes them.
            if member.filename.startswith("/") or ".." in member.filename.split("/"):
                raise _escape(archive, member.filename)
        packed.extractall(folder, members)


def _escape(archive: Path, name: str) -> UserError:
    return UserError(f"{archive} has an entry that leads outside it: {name!r}. Remove that entry.")
