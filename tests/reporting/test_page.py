import numpy as np
import pytest
from PIL import Image

from cifarlab.reporting.style import image_grid, short_labels


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_is_whole_needs_no_network_and_fits(width, finished, browser):
    page, asked = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((finished.root / "reports/index.html").as_uri())
    summary = finished.json("metrics/summary.json")

    assert len([url for url in asked if not url.startswith("data:")]) == 1
    assert page.locator("h2").all_inner_texts() == ["Leaderboard", "Data", *summary]
    assert f"{summary['basic']['test_accuracy']:.1%}" in page.locator(".board").inner_text()
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 2 + 6 + 2 * 5
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_labels_that_cannot_be_drawn_or_told_apart_show_their_number():
    long = "a very long class name "
    assert short_labels(["Kätzchen", "猫", long + "1", long + "2"]) == [
        "Kätzchen",
        "#1",
        "#2",
        "#3",
    ]


@pytest.mark.parametrize("count", [0, 101])
def test_a_grid_takes_any_number_of_images_and_any_caption(count, tmp_path):
    image_grid(tmp_path / "a.png", np.zeros((count, 8, 8, 3)), ["$\\x$"] * count, columns=10)
    black = (np.asarray(Image.open(tmp_path / "a.png").convert("L")) == 0).mean()
    assert black > 0.5 if count else black < 0.01
