"""Names as people type them."""

import re
import unicodedata

SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validate": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
FILLER_WORDS = {"set", "data", "dataset", "images", "imgs", "img", "seg", "split"}


def tidy(name: str) -> str:
    """macOS stores an accent apart from its letter. Bytes that are not text become escapes."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()).strip()


def fold(name: str) -> str:
    return tidy(name).casefold()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def split_named(name: str) -> str | None:
    """The split that a folder such as `Training_set` holds. `train station` is a class."""
    return SPLIT_WORDS.get(" ".join(word for word in words(name) if word not in FILLER_WORDS))


def natural(name: str) -> list[str]:
    """A key that sorts class 2 before class 10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name]
