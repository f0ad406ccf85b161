"""Lists a folder's files, without those that operating systems and editors leave behind."""

import os
from pathlib import Path

from cifarlab.data.limits import require_file_count

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir"}


def list_files(root: Path) -> list[str]:
    """Sorted paths below `root`, joined by slashes. Links are followed, but not in circles."""
    files: list[str] = []

    def visit(folder: Path, prefix: str, above: set[Path]) -> None:
        if (real := folder.resolve()) in above:
            return
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name.casefold() in CLUTTER:
                    continue
                if entry.is_dir():
                    visit(Path(entry), f"{prefix}{entry.name}/", above | {real})
                elif entry.is_file() or entry.is_symlink():
                    files.append(prefix + entry.name)
                    require_file_count(len(files), root)

    visit(root, "", set())
    return sorted(files)
