import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cifarlab.data.item import Item, used
from cifarlab.data.public.official import split_public
from cifarlab.data.settings import PreprocessSettings
from cifarlab.data.splits import draw_splits, drop_leaks

GIVEN = st.sampled_from([None, "train", "val", "test"])
PICTURES = st.lists(st.tuples(st.integers(0, 30), GIVEN), min_size=1)


def split(groups, given=None, **changes):
    """`groups` maps each picture's id to its group, which decides its class."""
    items = [
        Item("", str(group % 3), (given or {}).get(id), id=id, group=group)
        for id, group in groups.items()
    ]
    draw_splits(items, PreprocessSettings(**changes))
    drop_leaks(items)
    return {item.id: item.split for item in used(items)}


@given(PICTURES, st.randoms())
def test_each_group_is_in_one_split_whatever_the_order(pictures, random):
    groups, given = (dict(enumerate(column)) for column in zip(*pictures, strict=True))
    splits = split(groups, given)
    assert len({(groups[id], home) for id, home in splits.items()}) == len(set(groups.values()))
    assert split(dict(random.sample(list(groups.items()), len(groups))), given) == splits


@pytest.mark.parametrize("copies", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(4))
def test_a_tenth_more_images_moves_few_and_none_into_the_test_set(seed, copies):
    draw, old = random.Random(seed), {id: id for id in range(1500)}
    new = {id: draw.randrange(1500) if draw.random() < copies else id for id in range(1500, 1650)}
    before, after = split(old, seed=seed), split(old | new, seed=seed)
    moved = [after[id] for id in old if after[id] != before[id]]
    assert len(moved) < 0.03 * len(old) if copies else not moved
    assert "test" not in moved


def test_the_fractions_hold_and_each_decides_only_its_own_split():
    pictures = {id: id for id in range(5000)}
    usual = split(pictures)
    assert Counter(usual.values()) == pytest.approx({"train": 3600, "val": 400, "test": 1000}, 0.1)
    wider = split(pictures, validation_fraction=0.3)
    assert all((usual[id] == "test") == (wider[id] == "test") for id in pictures)
    assert split(pictures, seed=1) != usual


@given(st.integers(0, 1000), st.integers(1, 4))
def test_a_small_class_serves_training_first_then_testing_then_validation(seed, size):
    homes = split({n: 3 * n for n in range(size)}, seed=seed, test_fraction=0.001).values()
    assert set(homes) == set(["train", "test", "val"][:size])


def test_without_validation_a_given_folder_of_it_is_trained_on():
    found = split({0: 0, 1: 1, 2: 2}, {0: "train", 1: "val", 2: "test"}, validation_fraction=0)
    assert found == {0: "train", 1: "train", 2: "test"}


def test_a_public_set_gives_exact_shares_and_keeps_its_test_set_whole():
    train = [Item(f"{n}", str(n % 2), "train", digest=b"%d" % n) for n in range(201)]
    test = [Item(f"test {n}", "0", "test", digest=b"200") for n in range(2)]
    ordered, _ = split_public(train + test, PreprocessSettings())
    assert ordered[-2:] == test
    assert Counter(item.split for item in ordered) == {"train": 180, "val": 20, "test": 2}
