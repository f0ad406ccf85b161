"""The images in a request, and the limits that bound the server's memory."""

import base64
import csv
import io
import json
from collections.abc import Iterator
from typing import IO

from PIL import Image, ImageFile

from cifarlab.base.errors import UserError
from cifarlab.data.images import FORMATS

MAX_REQUEST_BYTES = 64_000_000
MAX_IMAGES = 1000
MAX_SIDE = 65_535
MAX_DECODING_BYTES = 630_000_000  # It leaves room for resnet50, and for requests on every lane.
FIELDS = ("inputs", "instances", "dataframe_records", "dataframe_split")


def require_image_count(count: int) -> None:
    if not 0 < count <= MAX_IMAGES:
        raise UserError(f"Send from 1 to {MAX_IMAGES:,} images in a request.")


def encoded_images(body: IO[bytes], is_json: bool) -> list[object]:
    """The cells of a request in MLflow's format.

    MLflow's own parser pads every image to the longest, at four bytes a letter: gigabytes.
    """
    raw = body.read()
    # Base64 has none of these, and each would become an object many times its size.
    marks = sum(map(raw.count, (b",", b"[", b"{") if is_json else (b",", b"\n", b"\r")))
    require_image_count(marks // 10 or 1)
    try:
        if is_json:
            text = raw.decode(json.detect_encoding(raw))
            del raw
            cells = list(_cells(_field(json.loads(text))))
        else:
            csv.field_size_limit(MAX_REQUEST_BYTES)
            _, *rows = csv.reader(io.TextIOWrapper(io.BytesIO(raw), "utf-8", newline=""))
            cells = list(_cells(rows))
    except ValueError, RecursionError, csv.Error:
        raise UserError('The body cannot be parsed. Send {"inputs": [BASE64_IMAGE]}.') from None
    require_image_count(len(cells))
    return cells


def _field(request: object) -> object:
    if not isinstance(request, dict) or len(given := request.keys() & FIELDS) != 1:
        raise ValueError
    value = request[name := given.pop()]
    return value.get("data") if name == "dataframe_split" and isinstance(value, dict) else value


def _cells(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _cells(inner)
    else:
        yield value


def from_base64(text: object) -> IO[bytes]:
    try:
        return io.BytesIO(base64.b64decode(text))  # type: ignore[arg-type]
    except TypeError, ValueError:
        raise UserError("it is not base64 text. Encode the file's bytes.") from None


def decoding_bytes(file: IO[bytes]) -> int:
    """The most memory that an image can need, from its header."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            (width, height), each = image.size, _bytes_per_pixel(image)
    except Exception:  # The decoder meets the same fault before any pixel, and has words for it.
        return 0
    finally:
        file.seek(0)
    if width * height * each > MAX_DECODING_BYTES or max(width, height) > MAX_SIDE:
        raise UserError(
            f"it is {width:,} by {height:,} pixels, and the server takes such images up to "
            f"{MAX_DECODING_BYTES / each // 1e6:.0f} megapixels and {MAX_SIDE:,} a side. "
            "Shrink it, or use `cifarlab predict`."
        )
    return int(width * height * each)


def _bytes_per_pixel(image: ImageFile.ImageFile) -> float:
    """Measured on the costliest of each kind: progressive, or turned by its EXIF tag."""
    if image.format in ("JPEG", "MPO"):
        return 2 * len(image.getbands()) + 0.5
    if image.mode.startswith(("I", "F")):
        return 30
    if ";16" in str(image.tile[:1]):
        return 95
    return 16.5 if image.has_transparency_data else 12.5
