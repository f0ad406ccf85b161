"""The one decoder and the one resizer, for training and for every way to predict."""

import functools
import warnings
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from cifarlab.base.errors import UserError
from cifarlab.base.parallel import cores, process_pool
from cifarlab.data.limits import MAX_PIXELS

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "HEIF")
SUFFIXES = {
    "jpg",
    "jpeg",
    "jpe",
    "jfif",
    "png",
    "webp",
    "bmp",
    "tif",
    "tiff",
    "gif",
    "heic",
    "heif",
}
FILES_IN_FLIGHT = 2048

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module="PIL")  # Odd metadata is no concern of a classifier.


class UnreadableError(UserError):
    pass


def named_like_an_image(name: str) -> bool:
    return name.rpartition(".")[2].lower() in SUFFIXES


def decode(source: str | Path | IO[bytes], size: int) -> np.ndarray:
    """Upright RGB bytes, squeezed to a square. The content decides the format, not the name."""
    try:
        with Image.open(source, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (2 * size, 2 * size))  # A JPEG decodes far quicker at an eighth.
            ImageOps.exif_transpose(image, in_place=True)
            return resize(image, size)
    except Image.DecompressionBombError as error:
        name = source if isinstance(source, str | Path) else "The image"
        limit = f"{MAX_PIXELS // 10**6} megapixels"
        raise UserError(f"{name} has more than {limit}. Shrink it or remove it.") from error
    except UnidentifiedImageError as error:
        raise UnreadableError("not a JPEG, PNG, WebP, BMP, TIFF, GIF or HEIC image") from error
    except Exception as error:  # Each codec has its own errors for a damaged file.
        raise UnreadableError(getattr(error, "strerror", None) or str(error)) from error


def resize(image: Image.Image, size: int) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep pixels, not scale them.
        scale = 255 if image.mode == "F" else 1 / 257
        values = np.rint(np.asarray(image, np.float32) * scale)
        image = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if image.size != (size, size):
        image = image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.asarray(image)


def decode_all(root: Path, names: Sequence[str], size: int) -> Generator[bytes | str, None, None]:
    """Each file's pixels, or why it has none, in order and with few in memory at a time."""
    # Text and bytes pass between processes several times quicker than paths and arrays.
    work = functools.partial(_pixels_or_reason, str(root), size)
    running: Iterator[bytes | str] = iter(())
    with process_pool(len(names)) as pool:
        for start in range(0, len(names), FILES_IN_FLIGHT):
            part = names[start : start + FILES_IN_FLIGHT]
            following = pool.map(work, part, chunksize=max(1, len(part) // (8 * cores())))
            yield from running
            running = following
        yield from running


def _pixels_or_reason(root: str, size: int, name: str) -> bytes | str:
    try:
        return decode(f"{root}/{name}", size).tobytes()
    except UnreadableError as error:
        return str(error)
