from pathlib import Path

from cifarlab.base.errors import short_errors
from cifarlab.base.files import write_text
from cifarlab.config.check import check_params, check_source
from cifarlab.params import read_yaml
from cifarlab.tracking.location import require_reachable

if __name__ == "__main__":
    with short_errors():
        check_source(check_params(read_yaml()).data)
        require_reachable()
        write_text(Path("data/checked"), "ok\n")
