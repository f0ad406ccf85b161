"""Finds a public data set in the cache, or fetches it, and writes it in one standard form."""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic, sha256, write_json
from cifarlab.data.archives import unpack
from cifarlab.data.public import formats
from cifarlab.data.public.formats import Labelled
from cifarlab.data.public.manifest import Form, Manifest
from cifarlab.data.public.transfer import TransferError, fetch


def download(manifest: Manifest, cache: Path, output: Path) -> None:
    images, labels = obtain(manifest, cache)
    with atomic(output) as draft:
        described = manifest.model_dump(include={"name", "credit", "classes", "counts"})
        write_json(draft / "source.json", described)
        np.save(draft / "images.npy", images)
        np.save(draft / "labels.npy", labels)


def obtain(manifest: Manifest, cache: Path) -> Labelled:
    problems = []
    for form, place in _copies(manifest, cache):
        try:
            return _load(manifest, form, place)
        except UserError as error:
            problems.append(f"the copy in {place}: {error}")

    folder = cache / manifest.name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):  # Parallel experiments share one transfer.
        for form in manifest.forms:
            for mirror in form.mirrors:
                try:
                    for name, checksum in form.sha256.items():
                        if not (folder / name).exists() or sha256(folder / name) != checksum:
                            fetch(f"{mirror.rstrip('/')}/{name}", folder / name, checksum)
                    return _load(manifest, form, folder / (form.archive or ""))
                except (TransferError, _WrongContentError) as error:
                    problems.append(f"{mirror}: {error}")

    choices = [" and ".join(form.sha256) for form in manifest.forms if form.sha256]
    raise UserError(
        "\n  ".join([f"Could not get {manifest.name}.", *problems])
        + f"\nGet {', or '.join(choices)} on another machine and put it in {folder}."
        + "\n`make demo` works without any download."
    )


class _WrongContentError(UserError):
    pass


def _copies(manifest: Manifest, cache: Path) -> Iterator[tuple[Form, Path]]:
    """Unpacked copies first, since they are the quickest to read."""
    folders = (cache / manifest.name, cache)
    for listed in manifest.forms:
        bare = {s: [n.removesuffix(".gz") for n in getattr(listed, s)] for s in ("train", "test")}
        unzipped = listed.model_copy(update=bare)
        for form in [listed] if unzipped == listed else [listed, unzipped]:
            names = form.train + form.test
            yield from ((form, f) for f in folders if all((f / name).exists() for name in names))
    for form in manifest.forms:
        if form.archive:
            yield from ((form, f / form.archive) for f in folders if (f / form.archive).exists())


def _load(manifest: Manifest, form: Form, place: Path) -> Labelled:
    if place.is_file():
        with tempfile.TemporaryDirectory() as folder:
            unpack(place, Path(folder))
            return _load(manifest, form, Path(folder))
    try:
        images, labels = formats.read(form, place)
    except Exception as error:  # Each format has its own errors for a damaged file.
        raise _WrongContentError(f"it cannot be read ({error})") from error
    if not len(images) == len(labels) == sum(manifest.counts):
        raise _WrongContentError(f"it has {len(labels):,} images, not {sum(manifest.counts):,}")
    if set(labels.tolist()) != set(range(len(manifest.classes))):
        raise _WrongContentError(f"its labels are not those of {len(manifest.classes)} classes")

    rows = [
        hashlib.sha256(x.tobytes() + b"%d" % y).digest()
        for x, y in zip(images, labels, strict=True)
    ]
    train = manifest.counts[0]
    digest = hashlib.sha256(b"".join(sorted(rows[:train]) + sorted(rows[train:]))).hexdigest()
    if manifest.content not in (None, digest):
        raise _WrongContentError(f"its content is not the manifest's, but {digest}")
    # Mirrors shuffle the training rows differently.
    order = [*sorted(range(train), key=rows.__getitem__), *range(train, len(rows))]
    return images[order], labels[order]
