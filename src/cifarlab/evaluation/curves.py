"""One plain sentence on a run's curves."""

from cifarlab.base.files import Json

NOISE = 0.02  # A change in validation loss below this share of it means nothing.


def reading(history: list[Json]) -> str:
    last = history[-1]
    if last["val_loss"] is None:
        return "There is no validation split, so the curves cannot show overfitting."
    validated = [row for row in history if row["val_loss"] is not None]
    if len(validated) == 1:
        return "One validated epoch is too few to show a trend."
    lowest = min(validated, key=lambda row: row["val_loss"])
    if lowest is last:
        return "Still improving: validation loss is lowest in the last epoch, so try more epochs."
    if last["val_loss"] <= lowest["val_loss"] * (1 + NOISE):
        return f"Level since epoch {lowest['epoch']}: validation loss has stopped falling."
    if last["loss"] < lowest["loss"]:
        return (
            f"Overfitting since epoch {lowest['epoch']}: "
            "validation loss rises while training loss falls."
        )
    return f"Unstable since epoch {lowest['epoch']}: both losses rise, so lower the learning rate."
