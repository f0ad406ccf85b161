"""Names as people type them."""

import functools
import re
import unicodedata
from fnmatch import fnmatchcase

# "eval" becomes the test split, or the validation split where there is a test split too.
SPLIT_SPELLINGS = {
    "train": "train training trainval trn entrenamiento entrainement treino treinamento",
    "val": "val valid validate validation dev validacion validacao validierung",
    "test": "test testing tst prueba teste",
    "eval": "eval evaluation holdout heldout",
}
# Words that say what a file or folder is for, and not what it shows.
ROLES = "set data dataset image img pic picture photo jpeg jpg png file seg split list all raw"
ROLES += " part batch fold chunk shard unknown unlabeled unlabelled original"
_ROLE = f"(?:(?:{'|'.join(ROLES.split())})s?)*"
_SPLIT = "|".join(f"(?P<{s}>{'|'.join(spelled.split())})" for s, spelled in SPLIT_SPELLINGS.items())


def tidy(name: str) -> str:
    """macOS stores an accent apart from its letter. Bytes that are not text become escapes."""
    if name.isascii():
        return name.strip()
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()).strip()


def spaced(name: str) -> str:
    """With single, ordinary spaces, and none of zero width."""
    return " ".join(tidy(name).replace("\u200b", "").replace("\ufeff", "").split())


def fold(name: str) -> str:
    return spaced(name).casefold()


def words(name: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def natural(name: str) -> list[str]:
    """A key that sorts class 2 before class 10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name]


@functools.lru_cache(4096)
def is_role(name: str) -> bool:
    """As `Imgs`, `JPEGImages` and `ham_images_part_1` are."""
    found = [bool(re.fullmatch(_ROLE, word)) for word in words(name)]
    return bool(found) and all(found[1:] if len(found) > 2 else found)


@functools.lru_cache(4096)
def split_in(name: str) -> tuple[str | None, str]:
    """The split that a name mentions, and its other words: `cars_train` gives train and cars."""
    splits, others = set(), []
    for word in words(re.sub(r"(?i)(h[oe]ld)[ _-]out", r"\1out", name)):
        if match := re.fullmatch(f"{_ROLE}(?:{_SPLIT}){_ROLE}", word):
            splits.add(match.lastgroup)
        elif not is_role(word):
            others.append(word)
    splits = {"train"} if splits == {"train", "val"} else splits
    return splits.pop() if len(splits) == 1 else None, " ".join(others)


def stated_split(name: str, stated: list[str]) -> str | None:
    """What `data.splits` says that this name means, which may be "none"."""
    rules = (rule.rpartition(":") for rule in stated)
    return next((split for glob, _, split in rules if fnmatchcase(fold(name), fold(glob))), None)


def split_of(name: str, stated: list[str]) -> str | None:
    split = stated_split(name, stated) or split_in(name)[0]
    return None if split == "none" else split
