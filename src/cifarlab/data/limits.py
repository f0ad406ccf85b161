"""How much data is accepted."""

import shutil
from pathlib import Path

from cifarlab.base.errors import UserError

MAX_FILES = 1_000_000
MAX_PIXELS = 250_000_000
MAX_CLASSES = 2_000
MAX_UNREADABLE_SHARE = 0.05


def require_file_count(count: int, source: Path) -> None:
    if count > MAX_FILES:
        raise UserError(f"{source} holds more than {MAX_FILES:,} files. Use a part of it.")


def require_space(needed: int, folder: Path, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"{purpose} needs {needed / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB free. "
            "Free some space, or use fewer or smaller images."
        )
