"""The one decoder and the one resizer, for training and for every way to predict."""

import functools
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import (  # Importing a plugin registers it. Pillow would import all that it has.
    AvifImagePlugin,  # noqa: F401
    Image,
    ImageCms,
    ImageFile,
    ImageOps,
    TiffImagePlugin,  # noqa: F401
    UnidentifiedImageError,
    WebPImagePlugin,  # noqa: F401
)

from cifarlab.base.errors import UserError
from cifarlab.data.dataset import Preparation
from cifarlab.data.limits import MAX_PIXELS

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF", "HEIF")
SUFFIXES = {"jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "tif", "tiff", "gif"}
SUFFIXES |= {"heic", "heif", "avif", "ppm", "pgm", "pbm", "pnm"}
LARGEST_SIZE = 224
USUAL = Preparation()
_BARE_PNG = re.compile(
    rb"(?s)\x89PNG.{8}IHDR\0{3}(?P<width>.)\0{3}(?P<height>.)\x08(?P<kind>[\0\2])\0{3}.{4}"
    rb"(?P<length>.{4})IDAT"
)

# Pillow has no mode for colours of over 8 bits, so all such pixels are an array.
Picture = Image.Image | np.ndarray

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module="PIL")  # Odd metadata is no concern of a classifier.


class UnreadableError(UserError):
    pass


def named_like_an_image(name: str) -> bool:
    return name.rpartition(".")[2].lower() in SUFFIXES


def holds_an_image(path: Path) -> bool:
    with suppress(Exception), Image.open(path, formats=FORMATS):
        return True
    return False


def decode(
    source: str | Path | IO[bytes], size: int, preparation: Preparation = USUAL
) -> np.ndarray:
    """Upright RGB bytes, in a square. The content decides the format, not the name."""
    with decoding(source if isinstance(source, str | Path) else "The image"):
        content = Path(source).read_bytes() if isinstance(source, str | Path) else source.read()
        return resize(load(content), size, preparation)


@contextmanager
def decoding(name: str | Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        limit = f"{MAX_PIXELS // 10**6} megapixels"
        raise UserError(f"{name} has more than {limit}. Shrink it or remove it.") from error
    except UnidentifiedImageError as error:
        raise UnreadableError(
            "not a JPEG, PNG, WebP, BMP, TIFF, GIF, AVIF or HEIC image"
        ) from error
    except Exception as error:  # Each codec has its own errors for a damaged file.
        raise UnreadableError(getattr(error, "strerror", None) or str(error)) from error


def load(content: bytes) -> Picture:
    """The same picture for every image size, so that no size finds other copies than another."""
    if bare := _bare_png(content):
        return bare
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    image.draft(None, (LARGEST_SIZE, LARGEST_SIZE))  # A JPEG decodes far quicker at an eighth.
    deep_colour = image.format in ("PNG", "TIFF") and re.search("RGB.?;16", str(image.tile[:1]))
    image.decodermaxblock = len(content)
    image.load()
    if image.info or image.format == "TIFF":
        ImageOps.exif_transpose(image, in_place=True)
    if deep_colour:
        return np.asarray(image).astype(np.uint16) << 8 | np.asarray(_low_bytes(content))
    return np.asarray(image) if image.mode.startswith(("I", "F")) else image


def _bare_png(content: bytes) -> Image.Image | None:
    """One with nothing but a block of 8-bit pixels. If it is small, `open` takes half the time."""
    if (found := _BARE_PNG.match(content)) and len(content) == 57 + int.from_bytes(found["length"]):
        size = int.from_bytes(found["width"]), int.from_bytes(found["height"])
        mode = "L" if found["kind"] == b"\0" else "RGB"
        return (
            Image.frombytes(mode, size, content[found.end() :], "zip", mode) if all(size) else None
        )
    return None


def _low_bytes(content: bytes) -> Image.Image:
    """Pillow keeps each colour's high byte. Told the other byte order, it keeps the low one."""

    def swapped(tile: ImageFile._Tile) -> ImageFile._Tile:
        mode, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
        mode = re.sub(r"(?<=;16).", lambda order: "L" if order[0] == "B" else "B", str(mode))
        return tile._replace(args=(mode, *rest))

    image = Image.open(io.BytesIO(content), formats=FORMATS)
    image.tile = [swapped(tile) for tile in image.tile]
    ImageOps.exif_transpose(image, in_place=True)
    return image


def resize(picture: Picture, size: int, preparation: Preparation = USUAL) -> np.ndarray:
    return np.asarray(square(plain(picture, preparation.levels), size, preparation.fit))


def plain(picture: Picture, levels: tuple[float, float] | None) -> Image.Image:
    """In 8-bit grey or colour, with transparency on white."""
    if isinstance(picture, Image.Image) and picture.mode.startswith(("I", "F")):
        picture = np.asarray(picture)
    image = picture if isinstance(picture, Image.Image) else _scaled(picture, levels)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        white.info["icc_profile"] = image.info.get("icc_profile")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _scaled(values: np.ndarray, levels: tuple[float, float] | None) -> Image.Image:
    if values.dtype == np.uint8:
        return Image.fromarray(values)
    black, white = levels or (0, 1 if values.dtype.kind == "f" else 65535)
    scaled = (np.nan_to_num(values.astype(float), nan=black).clip(black, white) - black) * (
        255 / (white - black)
    )
    if values.ndim == 3 and values.shape[2] == 4:  # Opacity has a scale of its own.
        scaled[..., 3] = values[..., 3] / (values[..., 3].max() or 1) * 255
    return Image.fromarray(np.rint(scaled).astype(np.uint8))


def square(image: Image.Image, size: int, fit: str) -> Image.Image:
    width, height = image.size
    box, shape = (0.0, 0.0, float(width), float(height)), (size, size)
    if fit == "crop":
        left, top = max(0, width - height) / 2, max(0, height - width) / 2
        box = (left, top, width - left, height - top)
    elif fit == "pad":
        scale = size / max(width, height)
        shape = (max(1, round(width * scale)), max(1, round(height * scale)))
    if image.size != shape:
        image = image.resize(shape, Image.Resampling.BICUBIC, box, reducing_gap=3)
    image = in_srgb(image)
    if shape == (size, size):
        return image
    padded = Image.new("RGB", (size, size))
    padded.paste(image, ((size - shape[0]) // 2, (size - shape[1]) // 2))
    return padded


def in_srgb(image: Image.Image) -> Image.Image:
    """Call it after shrinking, since a profile costs more for each pixel than decoding does."""
    profile = image.info.get("icc_profile")
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@functools.lru_cache(32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a profile that is damaged or of another mode, as in viewers."""
    with suppress(ImageCms.PyCMSError, OSError):
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not ImageCms.getProfileDescription(embedded).startswith("sRGB IEC"):
            return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None
