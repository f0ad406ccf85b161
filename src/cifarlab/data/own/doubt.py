"""Stops to ask, with answers that are ready to paste."""

import glob
import json
import re
import shlex
from collections import Counter
from dataclasses import dataclass

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.item import Item
from cifarlab.data.own.names import tidy
from cifarlab.data.settings import DataSettings

Answer = dict[str, str | list[str]]


@dataclass
class Labelling:
    """One way to give the images their classes."""

    origin: str
    answer: Answer  # The keys under `data` that select it.
    labels: dict[Item, str]

    def option(self) -> tuple[str, Answer]:
        counts = Counter(self.labels.values())
        shown = ", ".join(f"{name[:30]} {count:,}" for name, count in counts.most_common(4))
        more = ", ..." if len(counts) > 4 else ""
        return f"{self.origin}: {len(counts):,} classes ({shown}{more})", self.answer


class DoubtError(UserError):
    def __init__(self, question: str, options: list[tuple[str, Answer]], now: DataSettings) -> None:
        lines = [f"{question} Add one of these to the command, or set its keys in params.yaml:"]
        for meaning, answer in options[:8]:
            lines += [f"  {meaning}", f"    {pasteable(answer, now)}"]
        super().__init__("\n".join(printable(line) for line in lines))


def pasteable(answer: Answer, now: DataSettings) -> str:
    """Quoted for the shell, and inside that for both DVC and YAML. A list keeps what it holds."""
    arguments = []
    for key, value in answer.items():
        whole = value if isinstance(value, str) else [*getattr(now, key), *value]
        plain = isinstance(whole, str) and re.fullmatch(r"(?a)[a-z][\w./:]*", whole)
        text = whole if plain else json.dumps(whole, ensure_ascii=False, separators=(",", ":"))
        arguments.append(f"-S {shlex.quote(f'data.{key}={text}')}")
    return " ".join(arguments)


def literal(name: str) -> str:
    """A glob pattern for this name alone."""
    return "".join(
        c if c.isprintable() and c not in '"\\$' else "?" for c in glob.escape(tidy(name))
    )


def ask_split(
    names: list[str], what: str, now: DataSettings, *more: tuple[str, Answer]
) -> DoubtError:
    purposes = {"test": "For testing", "val": "For validation", "train": "For training"}
    options: list[tuple[str, Answer]] = [
        (purpose, {"splits": [f"{literal(name)}:{split}" for name in names[:20]]})
        for split, purpose in purposes.items()
    ]
    shown = ", ".join(map(repr, names[:5]))
    return DoubtError(f"Which split is {shown}, {what}?", [*options, *more], now)
