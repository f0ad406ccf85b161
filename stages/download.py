from cifarlab.base.cache import cache_folder
from cifarlab.base.errors import short_errors
from cifarlab.base.files import write_json
from cifarlab.base.workspace import RAW
from cifarlab.config.check import check_source
from cifarlab.data.public.download import download
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.settings import DataSettings
from cifarlab.params import section

if __name__ == "__main__":
    with short_errors():
        data = section("data", DataSettings)
        check_source(data)  # Again, since files may have been added while the parameters stood.
        if data.is_manifest:
            download(read_manifest(data.source), cache_folder(), RAW)
        else:
            write_json(RAW / "source.json", {})  # Own images are read where they lie.
