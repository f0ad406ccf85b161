import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cifarlab.data.copies import alike, families, matches, pairs
from cifarlab.data.dataset import Preparation
from cifarlab.data.preprocess import labelled_images
from cifarlab.data.settings import DataSettings

RANDOM = np.random.default_rng(0)
SCENES = [Image.fromarray(RANDOM.integers(256, size=(7, 9, 3), dtype=np.uint8)) for _ in range(30)]
SCENES = [scene.resize((200, 150)) for scene in SCENES]


def signatures(folder, pictures, kind="PNG", **options):
    (folder / "a").mkdir(parents=True)
    for number, picture in enumerate(pictures):
        picture.save(content := io.BytesIO(), kind, **options)
        (folder / f"a/{number:03}.png").write_bytes(content.getvalue())
    found = labelled_images(DataSettings(source=folder), 32, Preparation(), folder)
    return np.stack([signature for _, _, _, signature, _ in found])


@pytest.mark.parametrize(
    ("kind", "size", "quality"),
    [("JPEG", (200, 150), 30), ("JPEG", (90, 90), 60), ("WEBP", (600, 450), 50)],
)
def test_a_picture_saved_again_is_found_among_others(kind, size, quality, tmp_path):
    known = signatures(tmp_path / "known", SCENES[:20])
    again = [scene.resize(size) for scene in SCENES[10:]]
    found = signatures(tmp_path / "again", again, kind, quality=quality)
    assert matches(found, known).tolist() == [True] * 10 + [False] * 10
    assert alike(found[0], known).nonzero()[0].tolist() == [10]


def test_textures_under_one_light_are_no_copies_even_at_other_sizes(tmp_path):
    light = np.linspace(90, 160, 96)
    grains = (Image.fromarray(np.uint8(light + RANDOM.normal(0, 8, (96, 96)))) for _ in range(60))
    textures = [grain.resize((96 + n, 96)) for n, grain in enumerate(grains)]
    assert not len(pairs(signatures(tmp_path, textures)))


def test_one_scene_with_a_small_mark_is_no_copy(tmp_path):
    marked = [SCENES[0].copy() for _ in range(9)]
    for number, scene in enumerate(marked):
        scene.paste("white", (20 * number, 70, 20 * number + 8, 78))
    assert not len(pairs(signatures(tmp_path, marked)))


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19))))
def test_families_are_those_that_plain_merging_gives(links):
    heads = list(range(20))
    for link in links:
        low, high = sorted(heads[end] for end in link)
        heads = [low if head == high else head for head in heads]
    assert families(20, np.array(links, int).reshape(-1, 2)).tolist() == heads
