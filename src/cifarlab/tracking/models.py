"""Models in MLflow: logging one, and fetching one back."""

import re
import shutil
import sys
import tempfile
import zipfile
from contextlib import redirect_stdout, suppress
from pathlib import Path

import mlflow
import numpy as np
from mlflow.entities import LoggedModelOutput, Run
from mlflow.models import Model, ModelSignature
from mlflow.types import Schema, TensorSpec

from cifarlab.base.errors import UserError, reading
from cifarlab.base.files import atomic
from cifarlab.base.workspace import real_root
from cifarlab.runs.results import Result
from cifarlab.tracking.artifacts import local_path
from cifarlab.tracking.store import NOTE_TAG, Store

MODEL_TAG = "cifarlab.model_id"
LOADER = "cifarlab_pixel_model"
ENVIRONMENT = f"""\
python: "{sys.version_info.major}.{sys.version_info.minor}"
build_dependencies: [pip]
dependencies: [-r requirements.txt]
"""


def usage(result: Result, uri: str) -> str:
    """Markdown, so it holds none of the user's names."""
    size = result.training.data.image_size
    return f"""\
Takes RGB pixels **from 0 to 255**, as float32 of shape (images, {size}, {size}, 3), and gives \
each class's probability. In the project's folder, `cifarlab predict photo.jpg --model {uri}` \
prepares files as training did. In Python, there or with `MLFLOW_TRACKING_URI` set:

```python
import mlflow, numpy as np

model = mlflow.pyfunc.load_model("{uri}")
pixels = np.full((1, {size}, {size}, 3), 128, "float32")
print(model.metadata.metadata["classes"][model.predict(pixels).argmax()])
```"""


def log_model(store: Store, run: Run, result: Result) -> None:
    client, run_id = store.client, run.info.run_id
    with reading(result.model_file):
        zipfile.ZipFile(result.model_file).close()
    if model_id := run.data.tags.get(MODEL_TAG):
        model = client.get_logged_model(model_id)
    else:
        params = {"model": result.model, "seed": str(result.training.job["seed"])}
        name = re.sub(r"""[/:.%"']""", "_", run.info.run_name)
        model = client.create_logged_model(run.info.experiment_id, name, run_id, params=params)
        model_id = model.model_id
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
        store.log(run, tags={MODEL_TAG: model_id})
    client.set_logged_model_tags(model_id, {NOTE_TAG: usage(result, f"models:/{model_id}")})
    # runs:/RUN_ID/model finds only a model that is called "model", so the run holds it too.
    places = local_path(model.artifact_location), local_path(f"{run.info.artifact_uri}/model")
    described, weights = Model(run_id=run_id, model_id=model_id), result.model_file.resolve()
    if places[0] and places[1]:
        for folder in filter(None, places):
            weights = _write_model(result, described, weights, folder)
            weights.chmod(0o444)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            _write_model(result, described, weights, Path(temporary))
            client.log_model_artifacts(model_id, temporary)
            client.log_artifacts(run_id, temporary, "model")
    client.finalize_logged_model(model_id, "READY")


def _write_model(result: Result, model: Model, weights: Path, folder: Path) -> Path:
    """`mlflow.keras.log_model` would load TensorFlow, and save anew without the class names."""
    data, versions = result.training.data, result.training.versions
    size, floats = data.image_size, np.dtype("float32")
    model.signature = ModelSignature(
        Schema([TensorSpec(floats, (-1, size, size, 3))]),
        Schema([TensorSpec(floats, (-1, len(data.classes)))]),
    )
    model.metadata = {"classes": data.classes}
    keras = {"keras_version": versions["keras"], "keras_backend": "tensorflow"}
    model.add_flavor("keras", data="data", save_exported_model=False, **keras)
    environment = {"virtualenv": "python_env.yaml"}
    model.add_flavor("python_function", loader_module=LOADER, code="code", env=environment)
    pins = versions | {"mlflow": mlflow.__version__}
    texts = {
        "MLmodel": model.to_yaml(),
        "data/keras_module.txt": "keras",
        f"code/{LOADER}.py": Path(__file__).with_name("pixel_model.py").read_text("utf-8"),
        "requirements.txt": "".join(f"{name}=={version}\n" for name, version in pins.items()),
        "python_env.yaml": ENVIRONMENT,
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    with atomic(folder / "data/model.keras") as draft:
        if not weights.stat().st_mode & 0o222:  # As DVC leaves it: nothing changes it in place.
            with suppress(OSError):
                draft.hardlink_to(weights)
        if not draft.exists():
            shutil.copyfile(weights, draft)
    return folder / "data/model.keras"


def fetch_model(store: Store, uri: str, folder: Path) -> Path:
    if store.rebuild_note.exists():
        from cifarlab.tracking.history import sync_workspace

        with redirect_stdout(sys.stderr):  # The command's own output may be JSON.
            sync_workspace(store, real_root(), everything=True)
    found = Path(
        mlflow.artifacts.download_artifacts(uri, dst_path=str(folder), tracking_uri=store.uri)
    )
    if not (found / "data/model.keras").exists():
        raise UserError(f"{uri} holds no cifarlab model. Try models:/DATASET@champion.")
    return found / "data/model.keras"
