"""Images with captions: as addresses for a page, and as PNG files."""

import base64
import functools
import importlib.util
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cifarlab.reporting.style import INK, RED

SIDE, GAP, LINE = 224, 10, 22  # Of a picture, between pictures, and of a line of text.
BLOCKY_BELOW = 64  # Smoothing would hide how little a small image holds.


@dataclass(frozen=True)
class Tile:
    images: Sequence[np.ndarray]  # Shown side by side.
    lines: Sequence[str] = ()
    file: str = ""
    wrong: bool = False


def data_url(pixels: np.ndarray) -> str:
    kind, encoded = "png" if len(pixels) < BLOCKY_BELOW else "jpeg", io.BytesIO()
    Image.fromarray(pixels).save(encoded, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def enlarged(pixels: np.ndarray, side: int = SIDE) -> Image.Image:
    way = Image.Resampling.NEAREST if len(pixels) < BLOCKY_BELOW else Image.Resampling.BILINEAR
    return Image.fromarray(pixels).resize((side, side), way)


def overlay(pixels: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """The image in grey, under a map that runs from dark blue through red to yellow."""
    smooth = Image.fromarray(heat.astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    ramp = ((10, 90, 240, 255), (10, 20, 60, 240), (70, 140, 40, 60))
    tint = np.stack([np.interp(np.asarray(smooth), (0, 0.35, 0.7, 1), c) for c in ramp], axis=-1)
    grey = np.asarray(enlarged(pixels).convert("L"))[..., None]
    return (0.6 * tint + 0.4 * grey).astype(np.uint8)


@functools.cache
def font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has many more letters than Pillow's, found without importing it."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, 16, layout_engine=ImageFont.Layout.BASIC)


def canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(image)
    pen.font = font()
    return image, pen


def save(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "png", compress_level=1)


def fitted(text: str, width: float) -> str:
    """One line, cut in the middle, since names tend to differ at their ends."""
    text = " ".join(text.split())
    keep, short = min(len(text), int(width) // 4) // 2, text
    while keep > 1 and font().getlength(short) > width:
        keep -= 1
        short = f"{text[:keep]}…{text[-keep:]}"
    return short


def drawable(classes: Sequence[str]) -> list[str]:
    """A class whose name the font cannot draw shows its number."""

    def shape(letter: str) -> bytes:
        return bytes(font().getmask(letter))

    lacking = {c for c in set("".join(classes)) if not c.isascii() and shape(c) == shape("\uffff")}
    return [f"#{i}" if lacking & set(name) else name for i, name in enumerate(classes)]


def save_tiles(tiles: Sequence[Tile], path: Path, columns: int = 6, side: int = 160) -> None:
    captions = [[*tile.lines, tile.file] if tile.file else tile.lines for tile in tiles]
    width = max((len(tile.images) for tile in tiles), default=1) * (side + GAP)
    height = side + GAP + LINE * max(map(len, captions), default=0)
    columns = max(1, min(columns, len(tiles)))
    image, pen = canvas(GAP + columns * width, GAP + max(1, -(-len(tiles) // columns)) * height)
    for position, (tile, lines) in enumerate(zip(tiles, captions, strict=True)):
        x, y = GAP + position % columns * width, GAP + position // columns * height
        for number, pixels in enumerate(tile.images):
            image.paste(enlarged(pixels, side), (x + number * (side + GAP), y))
        for number, line in enumerate(lines):
            ink = RED if tile.wrong and not number else INK
            pen.text((x, y + side + 3 + number * LINE), fitted(line, width - GAP), ink)
    if not tiles:
        pen.text((GAP, GAP), "None", INK)
    save(image, path)
