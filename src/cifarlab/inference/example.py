"""Classifies image files with this folder's model, prepared as its training images were.

    pip install numpy onnxruntime pillow
    python example.py photo.jpg ...

HEIC files also need pillow-heif.
"""

import io
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

FOLDER = Path(__file__).parent

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()


def prepare(path: str, size: int, fit: str, levels: list[float] | None) -> np.ndarray:
    """0-255 RGB pixels. Each step matters: resizing in another way changes some labels."""
    image: Image.Image = Image.open(path)
    image.draft(None, (224, 224))  # Shrinks a large JPEG as it is read.
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # More than 8 bits.
        black, white = levels or (0, 1 if image.mode == "F" else 65535)
        values = np.nan_to_num(np.asarray(image, float), nan=black).clip(black, white)
        image = Image.fromarray(np.rint((values - black) * (255 / (white - black))).astype("uint8"))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("L", "CMYK"):
        image = image.convert("RGB")

    (width, height), shape = image.size, (size, size)
    left, top = max(0, width - height) / 2, max(0, height - width) / 2
    box = (left, top, width - left, height - top) if fit == "crop" else None
    if fit == "pad":
        scale = size / max(width, height)
        shape = (max(1, round(width * scale)), max(1, round(height * scale)))
    if image.size != shape:
        image = image.resize(shape, Image.Resampling.BICUBIC, box, reducing_gap=3)

    if profile:
        with suppress(ImageCms.PyCMSError, OSError):
            embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not ImageCms.getProfileDescription(embedded).startswith("sRGB IEC"):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.buildTransform(embedded, srgb, image.mode, "RGB").apply(image)
    square = Image.new("RGB", (size, size))
    square.paste(image.convert("RGB"), ((size - shape[0]) // 2, (size - shape[1]) // 2))
    return np.asarray(square, np.float32)


def main(paths: list[str]) -> None:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read at import.
    import onnxruntime

    classes = json.loads((FOLDER / "classes.json").read_bytes())
    preparation = json.loads((FOLDER / "preparation.json").read_bytes())
    session = onnxruntime.InferenceSession(FOLDER / "model.onnx")
    for path in paths:
        row = session.run(None, {"pixels": prepare(path, **preparation)[None]})[0][0]
        named = dict(zip(classes, row.tolist(), strict=True))
        print(json.dumps({"path": path, "label": classes[row.argmax()], "probabilities": named}))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
