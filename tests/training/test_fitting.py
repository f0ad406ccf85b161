import numpy as np
import pytest
from helpers import colour_folders, job_with, prepared, require_weights
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from cifarlab.data.dataset import Rows
from cifarlab.data.folds import deal, partition
from cifarlab.evaluation.calibration import softmax, temperature
from cifarlab.evaluation.metrics import score
from cifarlab.training import fitting
from cifarlab.training.fitting import Watcher, calibrated, fit
from cifarlab.training.head import Axes
from cifarlab.training.loop import resolve, train

pytestmark = pytest.mark.usefixtures("tensorflow")

OWN_WEIGHTS = """
import numpy as np
from cifarlab.params import Settings

KERNEL = np.random.default_rng(0).normal(0, 3, (3, 3, 3, 8))

class Options(Settings):
    pass

def build(images, classes, options):
    from keras import layers

    first = layers.Conv2D(8, 3, use_bias=False, name="first")
    x = layers.Flatten()(layers.MaxPooling2D(6)(first(images)))
    first.set_weights([KERNEL])
    return layers.Dense(classes)(x)
"""


@pytest.mark.parametrize("optimizer", ["auto", "muon"])
def test_weights_that_an_architecture_loads_are_trained_on_and_not_erased(
    optimizer, digits, tmp_path, monkeypatch
):
    (tmp_path / "architectures").mkdir()
    (tmp_path / "architectures/loaded.py").write_text(OWN_WEIGHTS)
    monkeypatch.chdir(tmp_path)
    job = job_with({"train.epochs": 1, "train.optimizer": optimizer}, "loaded")
    found = train(job, digits).network.get_layer("first").kernel.numpy()
    loaded = np.random.default_rng(0).normal(0, 3, (3, 3, 3, 8))
    assert 0 < np.linalg.norm(found - loaded) < 0.2 * np.linalg.norm(loaded)
    assert resolve(job_with(model="vgg"), digits).train.optimizer == "muon"


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(2, 6), st.integers(0, 3))
def test_folds_keep_groups_whole_and_share_out_each_class(groups, folds, seed):
    group = np.array(groups, np.uint64)
    rows = Rows(group, group, group % 3, group, group, group)
    fold_of = dict(zip(groups, deal(rows, folds, seed), strict=True))
    assert [fold_of[g] for g in groups] == deal(rows, folds, seed).tolist()
    for label in range(3):
        sizes = np.bincount([f for g, f in fold_of.items() if g % 3 == label], minlength=folds)
        assert np.ptp(sizes) <= 1


def test_with_folds_each_image_is_held_out_once_and_the_last_model_sees_all(digits):
    job = job_with({"preprocess.folds": 2, "train.epochs": 1}, "basic")
    fitted = fit(job, digits, None, Watcher())
    everything = digits.indices("train", "val")
    assert np.array_equal(np.sort(fitted.held_out), everything)
    assert np.array_equal(fitted.parts[-1].train, everything)
    assert not any(np.intersect1d(part.train, part.held_out).size for part in fitted.parts)
    assert fitted.val_accuracy(digits) == pytest.approx(fitted.history[0].val_accuracy, abs=0.02)
    assert len(partition(digits, max_images=100)[0].train) == 100


def test_calibration_cures_what_label_smoothing_does_to_confidence(digits):
    fitted = fit(job_with({"train.label_smoothing": 0.4}, "basic"), digits, None, Watcher())
    test = digits.indices("test")
    errors = []
    for predictor in (fitted.predictor, calibrated(fitted, digits)):
        found, unsure = predictor.judge(predictor.outputs_on(digits, test))
        errors.append(score(found, digits.rows.label[test], unsure).calibration_error)
    assert errors[0] > 0.25 > 0.04 > errors[1]
    assert unsure.mean() < 0.15


def test_the_temperature_is_found_and_a_few_right_answers_prove_no_certainty():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (20_000, 5))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert temperature(logits * 2.5, labels) == pytest.approx(2.5, rel=0.03)
    few = np.tile([[1.0, 0.0]], (8, 1))
    assert softmax(few / temperature(few, np.zeros(8, int))).max() < 0.96


@pytest.mark.parametrize("width", [20, 300])
def test_the_head_is_logistic_regression(width):
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 3
    features = (rng.normal(size=(120, width)) + rng.normal(size=(3, width))[labels] / 3).astype("f")
    axes = Axes(features, np.arange(width), np.arange(120))
    weights = axes.fit(np.eye(3, dtype="f")[labels], np.ones((120, 1), "f"), 0.1 * width, None)
    kernel, bias = axes.dense(weights[:, 0])
    scaled = scale(features.astype(float))
    reference = LogisticRegression(alpha=10).fit(scaled, labels).predict_proba(scaled)
    assert np.abs(softmax(features @ kernel + bias) - reference).max() < 0.02


def test_fine_tuning_moves_only_the_last_blocks_and_is_kept_only_if_better(tmp_path, monkeypatch):
    published = require_weights("resnet18")
    data, _ = prepared(colour_folders(tmp_path / "in"), tmp_path / "out", store="bytes")
    options = {"arch.resnet18.fine_tune": 1, "arch.resnet18.size": 32, "train.epochs": 1}
    job = job_with(options, "resnet18")
    fitted = fit(job, data, None, Watcher())
    assert ([row.epoch for row in fitted.history], fitted.best_epoch) == ([0, 1], 0)
    assert "fine-tuning was no better" in fitted.weights

    scores = iter([0.5, 0.6])
    monkeypatch.setattr(fitting.Fitted, "val_accuracy", lambda *_: next(scores))
    fitted = fit(job, data, None, Watcher())
    fitted.save(tmp_path / "model.keras", 1)
    from cifarlab.base.backend import keras

    network = keras.saving.load_model(tmp_path / "model.keras").get_layer("resnet18")
    for layer, name, same in (("block6_conv2", "4.0", True), ("block7_conv2", "4.1", False)):
        kernel = published[f"layer{name}.conv2.weight"].transpose(2, 3, 1, 0)
        assert np.array_equal(network.get_layer(layer).kernel, kernel) == same
