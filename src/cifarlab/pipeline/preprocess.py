"""The preprocess stage."""

from cifarlab.base.files import remove_drafts
from cifarlab.base.workspace import LEDGER, PROCESSED, RAW, READING
from cifarlab.data.ledger import write_ledger
from cifarlab.data.preprocess import preprocess
from cifarlab.data.settings import DataSettings, PreprocessSettings


def run(data: DataSettings, settings: PreprocessSettings) -> None:
    remove_drafts(PROCESSED)
    items, reading = preprocess(data, RAW, settings, PROCESSED)
    write_ledger(items, LEDGER)
    reading.write(READING)
    print(*reading.lines(), f"Every file is listed in {LEDGER}.", sep="\n")
