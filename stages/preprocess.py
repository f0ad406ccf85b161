from cifarlab.base.errors import short_errors
from cifarlab.base.files import remove_drafts
from cifarlab.base.workspace import LEDGER, PROCESSED, RAW
from cifarlab.data.ledger import describe, write_ledger
from cifarlab.data.preprocess import preprocess
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.params import section

if __name__ == "__main__":
    with short_errors():
        remove_drafts(PROCESSED)
        data, settings = section("data", DataSettings), section("preprocess", PreprocessSettings)
        items = preprocess(data, RAW, settings, PROCESSED)
        write_ledger(items, LEDGER)
        print(f"{describe(items)}\nEvery image is listed in {LEDGER}.")
