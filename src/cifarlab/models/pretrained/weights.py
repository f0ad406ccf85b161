"""Finds a network's published weights, and holds them to their recorded digest."""

import logging
from pathlib import Path

from safetensors.numpy import load_file

from cifarlab.base.errors import UserError
from cifarlab.base.files import sha256
from cifarlab.base.workspace import find_file
from cifarlab.models.pretrained.backbone import Backbone, Weights

FILE = "model.safetensors"


class NoWeightsError(UserError):
    pass


def load_weights(backbone: Backbone, place: str) -> Weights:
    if place == "hub":
        path = _download(backbone, again=False)
        if sha256(path) != backbone.sha256:
            path = _download(backbone, again=True)
    else:
        named = find_file(Path(place))
        path = named if named.is_file() else named / FILE
    if not path.is_file() or sha256(path) != backbone.sha256:
        raise UserError(f"{path} is missing, damaged or another network's. {_cure(backbone)}")
    return load_file(path)


def _download(backbone: Backbone, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    try:
        return Path(
            hf_hub_download(
                backbone.repository, FILE, revision=backbone.revision, force_download=again
            )
        )
    except Exception as error:  # The hub's client has many ways to be offline.
        raise NoWeightsError(
            f"Could not download {backbone.repository} ({type(error).__name__}), and there is "
            f"no whole copy here. Check the network. {_cure(backbone)}"
        ) from error


def _cure(backbone: Backbone) -> str:
    return (
        f"You can get {FILE} from https://huggingface.co/{backbone.repository} elsewhere, and "
        "name its folder with -S arch.MODEL.weights=FOLDER."
    )
