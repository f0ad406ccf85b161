import io

import numpy as np
import pytest
from PIL import Image

from cifarlab.base.errors import UserError
from cifarlab.data import images
from cifarlab.data.images import UnreadableError, decode


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return io.BytesIO(file.getvalue())


ORANGE = Image.new("RGB", (90, 50), (250, 120, 10))


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        *((saved(ORANGE, kind), (250, 120, 10)) for kind in images.FORMATS),
        (saved(ORANGE.convert("CMYK"), "JPEG"), (250, 120, 10)),
        (saved(ORANGE.quantize(), "PNG"), (250, 120, 10)),
        (saved(Image.new("L", (1, 700), 77), "PNG"), (77, 77, 77)),
        (saved(Image.new("1", (9, 9), 1), "BMP"), (255, 255, 255)),
        (saved(Image.new("I;16", (9, 9), 257 * 100), "PNG"), (100, 100, 100)),
        (saved(Image.new("I;16B", (9, 9), 257 * 100), "TIFF"), (100, 100, 100)),
        (saved(Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG"), (255, 255, 255)),
        (saved(Image.new("LA", (9, 9), (0, 128)), "PNG"), (127, 127, 127)),
        (saved(ORANGE.quantize(), "GIF", transparency=0), (255, 255, 255)),
    ],
)
def test_every_kind_of_image_keeps_its_colour(file, colour):
    pixels = decode(file, 32)
    assert (pixels.shape, pixels.dtype) == ((32, 32, 3), np.uint8)
    assert np.abs(pixels - np.array(colour)).max() <= 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_photo_taken_sideways_is_upright(kind):
    upright = Image.new("RGB", (400, 600))
    upright.paste("white", (0, 0, 400, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = decode(saved(upright.rotate(90, expand=True), kind, exif=exif.tobytes()), 32)
    assert pixels[:14].min() > 230
    assert pixels[18:].max() < 25


@pytest.mark.parametrize("content", [b"", b"<html>", saved(ORANGE, "PNG").read()[:70]])
def test_a_damaged_file_is_unreadable(content):
    with pytest.raises(UnreadableError):
        decode(io.BytesIO(content), 32)


def test_an_image_past_the_limit_is_refused_from_its_header():
    header = bytearray(saved(ORANGE, "BMP").read())
    header[18:26] = np.array([16000, 16000], "<i4").tobytes()
    with pytest.raises(UserError, match="250 megapixels"):
        decode(io.BytesIO(header), 32)
