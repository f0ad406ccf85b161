import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cifarlab.reporting.charts import Axis
from cifarlab.reporting.pictures import Tile, drawable, fitted, font, overlay, save_tiles


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=4),
    st.sampled_from(["number", "whole", "share"]),
)
def test_an_axis_holds_its_values_with_a_few_distinct_ticks(values, unit):
    axis = Axis(values, unit)
    assert all(0 <= axis.place(value) <= 1 for value in values)
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 7


def test_a_perfect_score_draws_no_tick_beyond_it():
    assert Axis([1.0, 1.0], "share").ticks[-1][1] == "100%"


def test_names_that_cannot_be_drawn_show_their_number_and_long_ones_keep_their_end():
    assert drawable(["Kätzchen", "猫", "кот"]) == ["Kätzchen", "#1", "кот"]
    short = fitted("a very long\nclass name " * 9 + "17", 150)
    assert (short[:4], short[-2:], font().getlength(short) <= 150) == ("a ve", "17", True)


@pytest.mark.parametrize("count", [0, 61])
def test_a_grid_takes_any_number_of_images(count, tmp_path):
    save_tiles([Tile([np.zeros((8, 8, 3), np.uint8)], ["$\\x$"])] * count, tmp_path / "a.png")
    black = (np.asarray(Image.open(tmp_path / "a.png").convert("L")) == 0).mean()
    assert black > 0.5 if count else black < 0.01


def test_the_overlay_is_brightest_where_the_map_is_hottest():
    heat = np.zeros((8, 8))
    heat[1, 6] = 1
    light = overlay(np.zeros((32, 32, 3), np.uint8), heat).sum(axis=2)
    assert [at * 8 // len(light) for at in np.unravel_index(light.argmax(), light.shape)] == [1, 6]
