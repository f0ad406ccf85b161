"""Models in MLflow: logging one, naming the champion, and fetching one back."""

import re
import shutil
import tempfile
from pathlib import Path

import mlflow
import numpy as np
from mlflow.entities import LoggedModelOutput, Run
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import Schema, TensorSpec

from cifarlab.base.errors import UserError
from cifarlab.base.files import write_json, write_text
from cifarlab.runs.results import Result
from cifarlab.tracking.store import Store

MODEL_TAG = "cifarlab.model_id"
ALIAS = "champion"


def log_model(store: Store, run: Run, result: Result) -> None:
    client, run_id = store.client, run.info.run_id
    if not (model_id := run.data.tags.get(MODEL_TAG)):
        params = {"model": result.model, "seed": str(result.training.job["seed"])}
        model = client.create_logged_model(run.info.experiment_id, "model", run_id, params=params)
        model_id = model.model_id
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
        store.log(run, tags={MODEL_TAG: model_id})
    with tempfile.TemporaryDirectory() as folder:
        _write_keras_flavor(result, Path(folder), Model(run_id=run_id, model_id=model_id))
        client.log_model_artifacts(model_id, folder)
    client.finalize_logged_model(model_id, "READY")


def _write_keras_flavor(result: Result, folder: Path, model: Model) -> None:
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
    mlflow.pyfunc.add_to_model(model, "mlflow.keras", python_env="python_env.yaml")
    model.save(folder / "MLmodel")
    write_text(folder / "data/keras_module.txt", "keras")
    shutil.copyfile(result.model_file, folder / "data/model.keras")
    pins = versions | {"mlflow": mlflow.__version__}
    write_text(folder / "requirements.txt", "".join(f"{n}=={v}\n" for n, v in pins.items()))
    environment = {"python": "3.11", "build_dependencies": ["pip"]}
    write_json(folder / "python_env.yaml", environment | {"dependencies": ["-r requirements.txt"]})


def offer_as_champion(store: Store, run: Run, result: Result) -> None:
    """Only a higher accuracy on the very same validation images takes the alias."""
    client, data = store.client, result.training.data
    name = re.sub(r"[^\w.-]+", "-", data.name)
    with store.lock("champion"):
        try:
            registered = client.get_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            registered = client.create_registered_model(name)
        if version := registered.aliases.get(ALIAS):
            holder = client.get_model_version(name, version).tags
            if holder.get("val_digest") != data.digests["val"]:
                print(
                    f"The champion of {name} was scored on other validation images, so it stays. "
                    "To start anew, remove its alias in MLflow and run `cifarlab sync`."
                )
                return
            if (result.val_accuracy or 0) <= float(holder["val_accuracy"]):
                return
        model_id = run.data.tags[MODEL_TAG]
        tags = {"val_accuracy": result.val_accuracy, "val_digest": data.digests["val"]}
        created = client.create_model_version(
            name,
            f"models:/{model_id}",
            run.info.run_id,
            tags | {"run": result.name},
            model_id=model_id,
        )
        client.set_registered_model_alias(name, ALIAS, created.version)


def fetch_model(store: Store, uri: str, folder: Path) -> Path:
    found = Path(
        mlflow.artifacts.download_artifacts(uri, dst_path=str(folder), tracking_uri=store.uri)
    )
    if not (found / "data/model.keras").exists():
        raise UserError(f"{uri} holds no cifarlab model. Try models:/DATASET@champion.")
    return found / "data/model.keras"
