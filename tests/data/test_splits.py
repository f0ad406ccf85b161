from collections import Counter

from helpers import DEFAULTS
from hypothesis import given
from hypothesis import strategies as st

from cifarlab.data.item import Item
from cifarlab.data.settings import PreprocessSettings
from cifarlab.data.splits import assign_splits, drop_duplicates

PICTURES = st.lists(st.tuples(st.integers(0, 60), st.sampled_from([None, "train", "val", "test"])))


def split(pictures, **changes):
    items = [
        Item(f"{n}", f"{p % 3}", given, digest=b"%d" % p) for n, (p, given) in enumerate(pictures)
    ]
    drop_duplicates(items)
    used = [item for item in items if item.status == "used"]
    splits = assign_splits(used, PreprocessSettings(**DEFAULTS["preprocess"] | changes))
    return {name: sorted(int(item.digest) for item in members) for name, members in splits.items()}


@given(PICTURES, st.randoms())
def test_each_picture_is_in_one_split_whatever_the_order(pictures, random):
    splits = split(pictures)
    assert sorted(p for members in splits.values() for p in members) == sorted(dict(pictures))
    assert split(random.sample(pictures, len(pictures))) == splits


def test_splits_are_stratified_and_seeded():
    pictures = [(3 * i + label, None) for label, n in enumerate([200, 50, 2]) for i in range(n)]
    counts = {name: Counter(p % 3 for p in members) for name, members in split(pictures).items()}
    assert counts == {
        "train": {0: 144, 1: 36, 2: 1},
        "val": {0: 16, 1: 4},
        "test": {0: 40, 1: 10, 2: 1},
    }
    assert split(pictures, seed=1) != split(pictures)


def test_without_validation_a_given_folder_of_it_is_trained_on():
    splits = split([(0, "train"), (1, "val"), (2, "test")], validation_fraction=0)
    assert splits == {"train": [0, 1], "val": [], "test": [2]}
