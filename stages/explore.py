from cifarlab.base.errors import short_errors
from cifarlab.base.files import atomic
from cifarlab.base.workspace import DATA_FIGURES, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.params import section
from cifarlab.reporting.data_figures import draw_data, one_of_each
from cifarlab.training.augment import preview
from cifarlab.training.settings import AugmentSettings

if __name__ == "__main__":
    with short_errors(), atomic(DATA_FIGURES) as draft:
        data = Dataset(PROCESSED)
        train = data.split("train")
        views = preview(
            section("augment", AugmentSettings), train.images[one_of_each(train.labels, 5)]
        )
        draw_data(data, data.pixels(views), draft)
