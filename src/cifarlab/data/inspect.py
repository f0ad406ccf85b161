"""`cifarlab inspect`: how a source would be read, from its names and tables."""

import json
import tempfile
from pathlib import Path

from cifarlab.data.corrections import Corrections
from cifarlab.data.listing import list_source
from cifarlab.data.reading import Reading
from cifarlab.data.settings import DataSettings


def inspect(settings: DataSettings, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        listing = list_source(settings, Path(scratch))
    Corrections(settings, listing).apply()
    reading = Reading.of(listing, drawn=[])
    if as_json:
        totals = [sum(counts.values()) for counts in reading.counts.values()]
        summary = {"images": sum(totals), "classes": list(reading.counts)}
        print(json.dumps(summary | reading.model_dump(mode="json"), indent=1))
    else:
        print(*reading.lines(), sep="\n")
        print("Preprocessing also finds damaged files and copies, and draws any missing split.")
