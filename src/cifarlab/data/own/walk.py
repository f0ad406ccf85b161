"""Lists a folder's files, without those that operating systems and editors leave behind."""

import os
from pathlib import Path

from cifarlab.data.limits import require_file_count

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir"}


def list_files(root: Path) -> list[str]:
    """Sorted paths below `root`, joined by slashes. Links are followed, but not in circles."""
    files: list[str] = []
    waiting = [(root, "", set(root.resolve().parents))]
    while waiting:
        folder, prefix, above = waiting.pop()
        if (real := folder.resolve()) in above:
            continue
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$")) or entry.name.casefold() in CLUTTER:
                    continue
                link = entry.is_symlink()  # A link to itself makes `entry.is_dir` raise.
                if Path(entry).is_dir() if link else entry.is_dir():
                    waiting.append((Path(entry), f"{prefix}{entry.name}/", above | {real}))
                elif link or entry.is_file():
                    files.append(prefix + entry.name)
        require_file_count(len(files), root)
    return sorted(files)
