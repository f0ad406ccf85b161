"""`cifarlab run photos` beside its peers, on folders that each hold train/ and test/."""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import last_json
from cifarlab.base.files import read_json
from cifarlab.config.project import create_project


def ours(source: Path, scratch: Path) -> str:
    """In a new project, with the weights downloaded and nothing else cached."""
    create_project(project := scratch / "project")

    def run(*settings: str) -> float:
        started = time.perf_counter()
        subprocess.run(
            ["cifarlab", "run", "photos", "-S", f"data.source={source}", *settings],
            cwd=project,
            env=os.environ | {"CIFARLAB_CACHE": str(scratch / "cache")},
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - started

    first, (row,) = run(), read_json(project / "metrics/summary.json").values()
    return (
        f"{row['test_accuracy']:.1%}, trained in {row['train_seconds']:.1f} s, "
        f"whole {first:.1f} s, a second experiment {run('-S', 'seeds=[1]'):.1f} s"
    )


def theirs(command: str, source: Path) -> str:
    started = time.perf_counter()
    found = last_json([*shlex.split(command), str(source)])
    whole = time.perf_counter() - started
    return f"{found['accuracy']:.1%}, trained in {found['seconds']:.1f} s, whole {whole:.1f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        help="a command that takes the folder and prints JSON: seconds of training, accuracy",
    )
    options = parser.parse_args()
    for folder in options.sources:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{folder.name}, cifarlab: {ours(folder.resolve(), Path(scratch))}", flush=True)
        for peer in options.peer:
            print(f"{folder.name}, {peer}: {theirs(peer, folder)}", flush=True)
