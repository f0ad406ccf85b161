"""What a run's curves say, in a sentence."""

import math
from typing import Literal, NamedTuple

from cifarlab.runs.records import Epoch

Kind = Literal["frozen", "unknown", "stuck", "unstable", "overfitted", "improving", "level"]

WIDE_GAP = 0.1  # Between training and validation accuracy.
LEARNED_BY_HEART = 0.97


class Diagnosis(NamedTuple):
    kind: Kind
    text: str


def diagnose(history: list[Epoch], chance: float, images: int) -> Diagnosis:
    """`chance` is the largest class's share, and `images` is how many were validated on."""
    last, validated = history[-1], [row for row in history if row.val_loss is not None]
    if last.epoch == 0:
        return Diagnosis("frozen", "The network stayed frozen, so no epochs or augmentation ran.")
    if history[0].epoch == 0 and len(validated) > 1:
        frozen, *tuned = (row.val_accuracy or 0 for row in validated)
        if max(tuned) <= frozen:
            return Diagnosis("frozen", "Fine-tuning did not beat the frozen network on validation.")
        history, validated = history[1:], validated[1:]  # The head's loss is on another footing.

    def luck(accuracy: float) -> float:
        return 2 * math.sqrt(accuracy * (1 - accuracy) / images) if images else 0

    guessing, accuracy = chance + 0.04 * (1 - chance), last.val_accuracy or 0
    best = max((row.val_accuracy or 0 for row in validated), default=0)
    if max(row.accuracy for row in history) <= guessing and best <= guessing + luck(chance):
        return Diagnosis(
            "stuck", f"Stuck at chance: always guessing the largest class scores {chance:.0%}."
        )
    calmest = min(history, key=lambda row: row.loss)
    if last.loss > 1.2 * calmest.loss + 0.05:
        return Diagnosis("unstable", f"Unstable: training loss rose after epoch {calmest.epoch}.")
    if not validated:
        return Diagnosis("unknown", "Without validation, the curves cannot show overfitting.")

    losses = [row.val_loss or 0 for row in validated]
    lowest = validated[losses.index(min(losses))]
    noise = 0.01 + 0.02 * min(losses)
    # Against the whole of the earlier part, so that recovering from a spike is no progress.
    earlier = losses[: -max(1, len(losses) // 4)]
    falling = bool(earlier) and losses[-1] < min(earlier) - noise
    rising = losses[-1] > min(losses) + 3 * noise
    gap = last.accuracy - accuracy
    if gap > max(WIDE_GAP, luck(accuracy)) and (last.accuracy >= LEARNED_BY_HEART or not falling):
        return Diagnosis(
            "overfitted",
            f"Overfitted: it gets {last.accuracy:.0%} of the training images right, "
            f"and only {accuracy:.0%} of the validation images.",
        )
    if rising and last.loss < lowest.loss:
        return Diagnosis(
            "overfitted",
            f"Overfitting since epoch {lowest.epoch}: "
            "validation loss rose while training loss fell.",
        )
    if rising:
        return Diagnosis("unstable", f"Unstable: both losses rose after epoch {lowest.epoch}.")
    if not earlier:
        return Diagnosis("unknown", "One validated epoch is too few to show a trend.")
    if best == 1:
        return Diagnosis("level", "It got every validation image right, so no gain could show.")
    if falling:
        return Diagnosis("improving", "Still improving: validation loss was falling at the end.")
    return Diagnosis("level", "Level: validation loss has stopped falling.")
