"""The download stage."""

from pathlib import Path

from cifarlab.base.files import atomic, write_json
from cifarlab.base.workspace import RAW, find_file


def run(source: Path | None) -> None:
    """`source` is a manifest. Own images are read where they lie, and need none of its imports."""
    if source is None:
        with atomic(RAW) as draft:
            write_json(draft / "source.json", {})
        return
    from cifarlab.base.cache import cache_folder
    from cifarlab.data.public.download import download
    from cifarlab.data.public.manifest import read_manifest

    download(read_manifest(find_file(source)), cache_folder(), RAW)
