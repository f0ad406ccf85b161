"""Where downloads and converted models are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.getenv("CIFARLAB_CACHE") or platformdirs.user_cache_dir("cifarlab")).expanduser()
