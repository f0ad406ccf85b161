"""What the images' paths say: the splits, and the classes that folders or names may give."""

import re
from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from cifarlab.data.item import Item
from cifarlab.data.own.doubt import Labelling
from cifarlab.data.own.names import fold, is_role, split_in, stated_split, words

CAMERAS = re.compile(
    r"(?i)_?(dsc.?|(fb_|c)?img(p|_e)?|pxl|dji|gopr|mvi|vid|screen ?shot|whatsapp.*|snapchat)"
)
# Cameras and photo managers make such folders: 100APPLE, 2023-05-14.
DATE_OR_ROLL = re.compile(r"(19|20)\d\d([\W_]?\d\d){0,2}|1\d\d[A-Z_][A-Z_\d]{4}")
NAME_PATTERNS = (
    re.compile(r"(\D*?[^\W\d_])(?:[\W_]*\d|[\W_]+[0-9a-f]{6})"),  # heron_12, heron12, heron.af39c2
    re.compile(r".*\d[\W_]*([^\W\d_]\D*)$"),  # 012_heron
    re.compile(r"([^\W_]+)[\W_]"),  # c3_012
)

Folder = tuple[str, ...]


class Place(NamedTuple):
    split: str | None = None
    levels: Folder = ()  # The folders that may be classes: no splits, and no wrappers.
    stranger: str | None = None  # The folder beside the splits that it is in, if that is no split.


def read_places(folders: set[Folder], stated: list[str]) -> dict[Folder, Place]:
    places, waiting = {}, [(sorted(folders), 0, Place())]
    while waiting:
        members, depth, place = waiting.pop()
        children = defaultdict(list)
        for folder in members:
            if len(folder) == depth:
                places[folder] = place
            else:
                children[folder[depth]].append(folder)
        inside = {n: {f[depth + 1] for f in fs if f[depth + 1 :]} for n, fs in children.items()}
        splits = {} if place.split or place.stranger else _splits_among(inside, stated)
        others, rests = len(children) - len(splits), {split_in(name)[1] for name in splits}
        for name, below in children.items():
            repeats = place.split and split_in(name)[0] == place.split
            if name in splits:
                inner = place._replace(split=splits[name])
                if 1 < len(rests - {""}) < len(splits) and not inside[name]:  # As in `train_cats`.
                    inner = inner._replace(levels=(*place.levels, split_in(name)[1] or name))
            elif "train" in splits.values():
                inner = place._replace(stranger=name)
            elif others == 1 and (is_role(name) or repeats or (splits and inside[name])):
                inner = place
            else:
                inner = place._replace(levels=(*place.levels, name))
            waiting.append((below, depth + 1, inner))
    # A folder around everything, such as the one that was zipped, is no class.
    while len({p.levels[0] for p in places.values() if p.levels and not p.stranger}) == 1 and any(
        p.levels[1:] for p in places.values() if not p.stranger
    ):
        places = {folder: p._replace(levels=p.levels[1:]) for folder, p in places.items()}
    return places


def _splits_among(inside: dict[str, set[str]], stated: list[str]) -> dict[str, str]:
    """Which of these sibling folders are splits. `train` beside `bus` and `car` is a class."""
    told = {name: split for name in inside if (split := stated_split(name, stated))}
    named = {n: split_in(n) for n in inside if n not in told and split_in(n)[0]}
    splits = {name: split for name, split in told.items() if split != "none"}
    for name, (split, rest) in named.items():
        kin = [n for n, (other, _) in named.items() if other != split]
        if rest:  # `cars_train` beside `cars_test`, but not `train station` beside `test tube`.
            holds = any(named[n][1] == rest or inside[n] & inside[name] for n in kin)
        else:
            siblings = inside.keys() - {name}
            classes = {inner for inner in inside[name] if not split_in(inner)[0]}
            # `train/red` beside `bus/old` and `bus/new` is a class with folders of its own.
            rivalled = any(len(inside[n]) > 1 and inside[n].isdisjoint(classes) for n in siblings)
            holds = (
                bool(kin or splits or words(name)[1:])
                or all(map(is_role, siblings))
                or (len(inside[name]) > 1 and split != "train")
                or (len(inside[name]) > 1 and len(siblings) < 2 and not rivalled)
            ) and not any(
                re.fullmatch(f"(in|no[nt]?).?{re.escape(fold(name))}", fold(n)) for n in siblings
            )
        if holds:
            splits[name] = str(split)
    return splits


def by_folder(places: dict[Item, Place], level: int) -> Labelling:
    labels = {item: p.levels[level - 1] for item, p in places.items() if len(p.levels) >= level}
    if level == 1:
        return Labelling("the folders", {"labels": "folders"}, labels)
    return Labelling(f"the folders at level {level}", {"labels": f"folders:{level}"}, labels)


def folder_rivals(places: dict[Item, Place]) -> list[Labelling]:
    """Lower levels that may be the classes, as in site/class, or in data/class beside docs/."""
    rivals, sizes = [], Counter(place.levels for place in places.values() if not place.stranger)
    for level in range(1, min(4, max(map(len, sizes), default=0))):
        parents, held = defaultdict(set), Counter[Folder]()
        for levels, size in sizes.items():
            if len(levels) > level:
                parents[levels[level]].add(levels[:level])
                held[levels[:level]] += size
        names = [name for name in parents if not is_role(name)]
        if len(names) < 2:
            continue
        [(largest, size)] = held.most_common(1)
        crossed = sum(len(parents[name]) > 1 for name in names) > len(names) / 2
        crossed &= held.total() > sizes.total() / 2
        container = is_role(largest[-1]) or split_in(largest[-1])[0]
        dates = all(re.match(r"(19|20)\d\d", name) for name in names)
        if (crossed and not dates) or size > (0.5 if container else 0.9) * sizes.total():
            rivals.append(by_folder(places, level + 1))
    return rivals


def by_name(places: dict[Item, Place]) -> tuple[Labelling, Literal["clear", "possible", "no"]]:
    """The words beside each file's number, and whether they look like classes."""
    stems = [item.name.rpartition("/")[2].rsplit(".", 1)[0] for item in places]
    # A competition's test images have bare numbers.
    judged = [item for item, p in places.items() if p.split != "test" and not p.stranger] or places
    tried = []
    for pattern in NAME_PATTERNS:
        found = zip(places, map(pattern.match, stems), strict=True)
        labels = {item: match[1] for item, match in found if match}
        tried.append(Labelling("the file names", {"labels": "names"}, labels))
        counts = Counter(filter(None, map(labels.get, judged)))
        if len(counts) > 1 and counts.total() >= max(len(judged) / 2, 2 * len(counts)):
            idle = sum(count for name, count in counts.items() if count == 1 or _is_idle(name))
            if idle <= 0.1 * counts.total():
                tried[-1].labels = {i: c for i, c in labels.items() if not CAMERAS.fullmatch(c)}
                codes = all(len(name) <= 4 and name.isupper() for name in counts)
                return tried[-1], "possible" if codes or pattern is NAME_PATTERNS[-1] else "clear"
    return max(tried, key=lambda one: (len(set(one.labels.values())) > 1, len(one.labels))), "no"


def _is_idle(name: str) -> bool:
    counter = CAMERAS.fullmatch(name) or re.fullmatch(r"(?i)_?(frame|scan|\D)", name)
    return bool(counter or is_role(name) or split_in(name)[0] in ("test", "val"))
