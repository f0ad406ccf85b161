"""The explore stage: figures of the data, and of what augmentation does to it."""

from cifarlab.base.files import atomic
from cifarlab.base.workspace import DATA_FIGURES, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.reporting.data_figures import draw_data, one_of_each
from cifarlab.training.settings import AugmentSettings


def run(augment: AugmentSettings | None) -> None:
    """`augment` is None where no model trains with it, which spares loading TensorFlow."""
    data, views = Dataset(PROCESSED), None
    if augment:
        from cifarlab.base.backend import cpu_only
        from cifarlab.training.augment import preview

        cpu_only()
        views = data.to_pixels(preview(augment, data.normalized(one_of_each(data, 5))))
    with atomic(DATA_FIGURES) as draft:
        draw_data(data, views, draft)
