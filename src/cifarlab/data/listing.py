"""Lists any source: a manifest, a folder, an archive or one file of arrays."""

import re
from pathlib import Path

from cifarlab.base.cache import cache_folder
from cifarlab.base.errors import UserError
from cifarlab.base.workspace import find_file
from cifarlab.data.archives import unpack
from cifarlab.data.item import Listing
from cifarlab.data.own.layout import list_folder
from cifarlab.data.own.names import tidy
from cifarlab.data.own.walk import list_files
from cifarlab.data.settings import DataSettings

PACKED = (".npz", ".parquet", ".csv", ".tsv")


def list_source(settings: DataSettings, scratch: Path, fewest_classes: int = 2) -> Listing:
    """An archive is unpacked in `scratch`, which must outlast the reading of its images."""
    source = find_file(settings.source)
    if not source.exists():
        raise UserError(f"{source} does not exist. Check the path.")
    if settings.is_manifest:
        return _list_manifest(source)
    name = source.resolve().name if source.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", source.name)
    if source.is_dir():
        root, names = source, list_files(source)
    elif source.suffix.lower() in PACKED:
        root, names = source.parent, [source.name]
    else:
        unpack(source, root := scratch / "unpacked")
        names = list_files(root)
    listing = list_folder(root, names, settings, fewest_classes)
    listing.name = tidy(name)
    return listing


def _list_manifest(path: Path) -> Listing:
    from cifarlab.data.public.download import obtain  # Own images need no HTTP client.
    from cifarlab.data.public.manifest import read_manifest
    from cifarlab.data.public.official import list_public

    manifest = read_manifest(path)
    return list_public(manifest.model_dump(), *obtain(manifest, cache_folder()))
