"""What a table's columns say of each image: its class, its group and its split."""

import json
import posixpath
import re
from collections.abc import Iterable

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.item import Item
from cifarlab.data.own.doubt import Answer, DoubtError, Labelling, ask_split, literal
from cifarlab.data.own.names import fold, words
from cifarlab.data.own.table import Table, heading
from cifarlab.data.settings import DataSettings

# In order of preference. Where two differ, only the first three are taken without asking.
LABEL_HEADERS = ["label", "labels", "class", "classname", "labelname", "classid", "category"]
LABEL_HEADERS += ["target", "breed", "species", "choice", "diagnosis", "y"]
SUBJECTS = "patient|subject|participant|person|individual|animal|plant|lesion|specimen|slide"
SUBJECTS += "|video|clip|sequence|seq|session|study|case|group"
ONE_HOT = "one column per class"


def label_columns(table: Table, classes: set[str]) -> tuple[str | None, list[str]]:
    """The column that clearly holds the classes, if any, and those that might."""
    values = {header: set(cells) - {""} for header, cells in table.columns.items()}
    known = [h for name in LABEL_HEADERS for h in values if heading(h) == name and values[h]]
    known = [h for h in known if heading(h) != "y" or "x" not in map(heading, values)]
    if known:
        first = table.columns[known[0]]
        clear = heading(known[0]) in LABEL_HEADERS[:3] or all(
            same_classes(zip(first, table.columns[other], strict=True)) for other in known[1:]
        )
        return known[0] if clear else None, known
    for header, seen in values.items():
        if seen and set(map(fold, seen)) <= classes and not all(map(str.isdigit, seen)):
            return header, [header]
    flags = [h for h, seen in values.items() if set(map(fold, seen)) <= {"0", "1", "true", "false"}]
    if len(flags) > 1 and not table.fault:
        rows = zip(*(table.columns[header] for header in flags), strict=True)
        on = [
            [h for h, cell in zip(flags, r, strict=True) if cell[:1] in ("1", "t", "T")]
            for r in rows
        ]
        table.columns[ONE_HOT] = [json.dumps(one) if len(one) > 1 else "".join(one) for one in on]
        if sum(map(bool, on)) >= 0.9 * len(on):
            return ONE_HOT, [ONE_HOT]
    few = [
        h for h, seen in values.items() if len(values) == 1 or 1 < len(seen) <= len(table.items) / 2
    ]
    return None, [header for header in few if not _names_subjects(header)]


def same_classes(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether the two sides differ only in what they call the classes."""
    kinds = set(pairs)
    return len(kinds) == len({first for first, _ in kinds}) == len({second for _, second in kinds})


def labelling(chosen: list[tuple[Table, str]], answer: Answer) -> Labelling:
    labels = {i: c for t, h in chosen for i, c in zip(t.items, t.columns[h], strict=False) if c}
    (table, header), more = chosen[0], f" and {len(chosen) - 1:,} more" if chosen[1:] else ""
    column = header if header == ONE_HOT else f"column {header}"
    return Labelling(f"{column} of {table.name}{more}", answer, labels)


def require_one_label_each(chosen: list[tuple[Table, str]], now: DataSettings) -> None:
    seen: dict[Item, tuple[str, Table]] = {}
    for table, header in chosen:
        if table.fault:
            raise UserError(printable(table.fault))
        cells = table.columns[header]
        values = set(cells)
        several = {v for v in values if now.label_column == "auto" and _is_several(v, values)}
        for item, line, label in zip(table.items, table.lines, cells, strict=True):
            before, other = seen.setdefault(item, (label, table)) if label else (label, table)
            if label in several:
                problem = f"has several labels, {label}"
            elif "\n" in label:
                problem = "has a label of several lines, as after a stray quote"
            elif before == label or fold(before) == fold(label):
                continue
            elif other is table:
                problem = f"has several labels: it is labelled {label!r} here and {before!r} before"
            else:
                options = [
                    labelling([pair], {"labels": literal(pair[0].name)}).option()
                    for pair in chosen
                    if pair[0] in (other, table)
                ]
                raise DoubtError(f"Two tables give {item.name} different labels.", options, now)
            raise UserError(
                printable(f"{table.name}, line {line}: {item.name} {problem}. ")
                + "A model learns one class for each image. Keep one, or name the column to learn "
                "as it stands with -S data.label_column=NAME"
            )


def _is_several(label: str, values: set[str]) -> bool:
    """A list, or classes with a sign between them. `Smith, John` is one class."""
    if label[:1] in ("[", "{"):
        return bool(re.search(r"""["'\d], ?["'\d]""", label))
    signed, spaced = re.split(r"\s*[|;,]\s*", label), label.split(" ")
    if len(signed) > 1:
        return "|" in label or not values.isdisjoint(signed)
    return len(spaced) > 1 and (values.issuperset(spaced) or "".join(spaced).isdigit())


def apply_splits(tables: list[Table], now: DataSettings) -> None:
    given: dict[Item, tuple[str, Table]] = {}
    for table in tables:
        if table.unknown_splits:
            raise ask_split(table.unknown_splits, f"in {table.name}", now)
        # A list of training and validation images together yields to the two that it joins.
        joint = "trainval" in heading(posixpath.basename(table.name))
        for item, split in zip(table.items, table.splits, strict=True):
            if split and not joint:
                before, other = given.setdefault(item, (split, table))
                if before != split and other is not table:
                    options: list[tuple[str, Answer]] = [
                        (f"Without {t.name}", {"exclude": [literal(t.name)]})
                        for t in (table, other)
                    ]
                    question = f"{item.name} is in {other.name} and in {table.name}."
                    raise DoubtError(question, options, now)
                if item.split in (None, "train"):
                    item.split = split


def apply_groups(tables: list[Table], labels: dict[Item, str], now: DataSettings) -> str | None:
    """Give each image its subject, and return the column that named them."""
    if now.group_column == "none":
        return None
    found: dict[str, dict[Item, str]] = {}
    for table in tables:
        for header, cells in table.columns.items():
            if fold(header) == fold(now.group_column) or (
                now.group_column == "auto"
                and (_names_subjects(header) or words(header)[1:] == ["id"])
            ):
                pairs = zip(table.items, map(fold, cells), strict=True)
                found.setdefault(fold(header), {}).update(
                    (i, cell) for i, cell in pairs if i in labels and cell not in ("", "na", "nan")
                )
    if now.group_column == "auto":
        found = _likely_groups(found, labels, now)
    elif not found:
        raise no_such_column("group_column", tables, now)
    if not found:
        return None
    header = min(found, key=lambda header: len(set(found[header].values())))  # Patients, not scans.
    for item, subject in found[header].items():
        item.subject = subject
    return f"column {header}"


def _likely_groups(
    found: dict[str, dict[Item, str]], labels: dict[Item, str], now: DataSettings
) -> dict[str, dict[Item, str]]:
    sure, options = {}, list[tuple[str, Answer]]()
    for header, subjects in found.items():
        count = len(set(subjects.values()))
        pairs = {(subject, labels[item]) for item, subject in subjects.items()}
        if not 1 < count < len(subjects) or same_classes(pairs):
            continue
        many = count >= max(5, 2 * len({label for _, label in pairs}))
        if many and _names_subjects(header):
            sure[header] = subjects
        elif many or _names_subjects(header):
            options.append((f"{count:,} groups, by {header}", {"group_column": header}))
    if options and not sure:
        options.append(("No groups", {"group_column": "none"}))
        raise DoubtError("Must the images that share a value stay in one split?", options, now)
    return sure


def _names_subjects(header: str) -> bool:
    return bool(re.fullmatch(f"(id)?({SUBJECTS})(id|no|nr|num|number|name|code)?", heading(header)))


def no_such_column(key: str, tables: list[Table], now: DataSettings) -> UserError:
    headers = ", ".join(dict.fromkeys(header for table in tables for header in table.columns))
    choices = f"The choices are {headers}." if headers else "No table names the images."
    return UserError(printable(f"data.{key}: there is no column {getattr(now, key)!r}. {choices}"))
