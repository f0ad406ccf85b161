import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from cifarlab.base.errors import UserError
from cifarlab.data import images
from cifarlab.data.dataset import Preparation
from cifarlab.data.images import UnreadableError, decode
from cifarlab.data.pixels import choose_levels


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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_photo_taken_sideways_is_upright(kind):
    upright = Image.new("RGB", (400, 600))
    upright.paste("white", (0, 0, 400, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = decode(saved(upright.rotate(90, expand=True), kind, exif=exif.tobytes()), 32)
    assert pixels[:14].min() > 230
    assert pixels[18:].max() < 25


def test_crop_keeps_the_middle_and_pad_keeps_the_shape():
    wide = Image.new("RGB", (120, 30), "red")
    wide.paste("white", (40, 0, 80, 30))
    assert decode(saved(wide, "PNG"), 32, Preparation(fit="crop")).min() == 255
    padded = decode(saved(wide, "PNG"), 32, Preparation(fit="pad"))
    assert padded[:, 0, 0].tolist() == [0] * 12 + [255] * 8 + [0] * 12


@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA", "P"])
def test_the_short_way_through_a_png_gives_what_pillow_gives(mode):
    noise = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
    picture = Image.fromarray(noise).convert(mode)
    assert np.array_equal(decode(saved(picture, "PNG"), 32), picture.convert("RGB"))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_colour_profile_is_applied_unless_it_is_damaged(kind):
    usual = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = usual.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    for profile, colour in ((swapped, (10, 120, 250)), (usual[:99], (250, 120, 10))):
        pixels = decode(saved(ORANGE, kind, icc_profile=profile), 32)
        assert np.abs(pixels - np.array(colour)).max() <= 4


def test_twelve_bit_colours_in_sixteen_keep_their_shades():
    def chunk(content):
        return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0))
    pixel = chunk(b"IDAT" + zlib.compress(struct.pack(">BHHH", 0, 4095, 1606, 161)))
    png = io.BytesIO(b"\x89PNG\r\n\x1a\n" + header + pixel + chunk(b"IEND"))
    assert decode(png, 32, Preparation(levels=(0, 4095)))[0, 0].tolist() == [255, 100, 10]


@pytest.mark.parametrize(
    ("spans", "levels"),
    [
        ([(0.1, 0.9)], (0, 1)),
        ([(3, 900), (9, 400), (0, 1000)], (0, 1023)),
        ([(0, 4000)] * 200 + [(0, 65535)], (0, 4095)),
        ([(29000, 29500), (29100, 30000)], (29000, 30000)),
        ([(-1000, 2000)], (-1000, 2000)),
        ([(0, 0)], (0, 1)),
    ],
)
def test_levels_are_a_usual_range_or_else_the_images_own(spans, levels):
    assert choose_levels(spans) == levels


@pytest.mark.parametrize("content", [b"", b"<html>", saved(ORANGE, "PNG").read()[:70]])
def test_a_damaged_file_is_unreadable(content):
    with pytest.raises(UnreadableError):
        decode(io.BytesIO(content), 32)


def test_an_image_past_the_limit_is_refused_from_its_header():
    header = bytearray(saved(ORANGE, "BMP").read())
    header[18:26] = np.array([16000, 16000], "<i4").tobytes()
    with pytest.raises(UserError, match="250 megapixels"):
        decode(io.BytesIO(header), 32)
