"""A data set's name in MLflow. Another source with the same name gets NAME-2, and so on."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from cifarlab.base.files import fingerprint
from cifarlab.runs.records import Start

OWNER_TAG = "cifarlab.data"


def candidates(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def claim(owner: str, start: Start) -> str | None:
    """The owner tag of a name once this run's data uses it, or None if it is another source's.

    The data is the same if its place is, or its content, so that it may be edited or moved.
    """
    data = start.data
    if data.source is None:  # Format 1 did not record it.
        return owner
    anywhere = data.credit or Path(data.source).expanduser().is_absolute()
    place = fingerprint([None if anywhere else start.provenance.project, str(Path(data.source))])
    marks, held = [place, *filter(None, [data.version])], owner.split()
    if held and not set(marks) & set(held):
        return None
    if set(marks) <= set(held):
        return owner
    others = [mark for mark in held if mark not in marks]
    return " ".join(others[-50:] + marks)  # A tag's length is limited.
