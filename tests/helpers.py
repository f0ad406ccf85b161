import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from cifarlab.config.schema import check_params
from cifarlab.data.dataset import Dataset
from cifarlab.data.preprocess import preprocess
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.params import flatten, nest, read_yaml

REPOSITORY = Path(__file__).parents[1]
DEFAULTS = read_yaml(REPOSITORY / "recipes/default.yaml")
COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
TINY_FAST = {"arch.fast.widths": [16, 16, 32], "arch.fast.depths": [1, 1, 1]}


def params_with(changes):
    return nest(flatten(DEFAULTS) | changes)


def job_with(changes=None, model="fast", seed=0):
    base = TINY_FAST | {"train.epochs": 2, "augment.flip": False, "augment.shift": 0}
    return check_params(params_with(base | (changes or {}))).job(model, seed)


def picture(path, seed, colour=(128, 128, 128), size=(40, 30)):
    noise = np.random.default_rng(seed).integers(-40, 40, (size[1], size[0], 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((noise + colour).astype(np.uint8)).save(path, None if path.suffix else "PNG")
    return path


def colour_folders(root, count=20, names=None):
    for number, (name, colour) in enumerate(zip(names or COLOURS, COLOURS.values(), strict=False)):
        for i in range(count):
            picture(root / name / f"{i}.png", 1000 * number + i, colour)
    return root


def prepared(source, output, raw=None, **changes):
    settings = PreprocessSettings(**DEFAULTS["preprocess"] | changes)
    items = preprocess(DataSettings(source=source), raw, settings, output)
    return Dataset(output), items


def require_weights(model):
    from cifarlab.models import backbone_of
    from cifarlab.models.pretrained.weights import NoWeightsError, load_weights

    try:
        return load_weights(backbone_of(model), "hub")
    except NoWeightsError:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{model} could not be downloaded")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def system_program(name, *more_folders):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, more_folders)]))
    if not path:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def background(*command, cwd, env=None, **options):
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | (env or {}),
        start_new_session=True,
        # A shell's background job hands down a deaf ear to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        text=True,
        **options,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def read_until(process, text):
    seen = ""
    for line in process.stdout:
        seen += line
        if text in line:
            return seen
    raise AssertionError(f"{text!r} never came:\n{seen}")


class Project:
    def __init__(self, root):
        self.root, self.env = root, {}

    def run(self, *command, fails=False):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert bool(result.returncode) == fails, result.stdout
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    def start(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return background(*command, cwd=self.root, env=self.env, **pipes)

    def stage(self, *arguments):
        return [sys.executable, "-m", "cifarlab.pipeline", *arguments]

    def set(self, changes):
        path = self.root / "params.yaml"
        path.write_text(yaml.safe_dump(nest(flatten(read_yaml(path)) | changes)))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "Change")

    def json(self, name):
        return json.loads((self.root / name).read_text())

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Project(root)

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.env.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.root}/mlflow.db"))

    def runs(self):
        experiments = [e.experiment_id for e in self.client.search_experiments()]
        return self.client.search_runs(experiments, order_by=["start_time"])


def stages_run(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]
