import csv
import dataclasses
from pathlib import Path

import numpy as np
import pytest

from cifarlab.data.dataset import DataInfo, Rows
from cifarlab.pipeline import explore, report

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter(e => e.checkVisibility()).map(e => parseFloat(getComputedStyle(e).fontSize)))"""
CUT_OFF = """() => [...document.querySelectorAll("html, section, figure, .scroll")]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText.slice(0, 40))"""


def opened(browser, root, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.asked = []
    page.on("request", lambda request: page.asked.append(request.url))
    page.goto((root / "reports/index.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    return page


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_states_the_answer_needs_no_network_and_fits(width, finished, browser):
    page, summary = opened(browser, finished.root, width), finished.json("metrics/summary.json")
    leader = next(iter(summary))

    assert len([url for url in page.asked if not url.startswith("data:")]) == 1
    assert page.locator("h2").all_inner_texts() == ["Leaderboard", "Audit", *summary, "Data"]
    assert f"{leader} gets {summary[leader]['test_accuracy']:.1%}" in page.inner_text("h1")
    ending = " ".join(finished.output.split())
    assert all(text in ending for text in page.locator(".verdict :is(p, pre)").all_inner_texts())
    assert finished.json("data/processed/dataset.json")["version"] in page.inner_text("#data")
    assert "audit.model=dinov2_small" in page.inner_text("#audit")
    assert "train.label_smoothing" in page.inner_text(f"#model-{leader}")
    assert page.locator("figure", has_text="What it looked at").count() == 1
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.evaluate(SMALLEST_TEXT) >= 12
    assert page.evaluate(CUT_OFF) == []

    with (finished.root / "evaluations/basic-0/predictions.csv").open() as file:
        wrong = {row["file"] for row in csv.DictReader(file) if row["label"] != row["predicted"]}
    assert set() < set(page.locator("#model-basic .wrong .file").all_inner_texts()) <= wrong

    picture = page.locator(".tile img").first
    picture.click()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * picture.bounding_box()["width"]
    page.keyboard.press("Escape")
    page.get_by_label("Enlarge: All curves").click()
    assert page.locator("dialog .plot").first.bounding_box()["height"] > 400
    page.get_by_text("Close", exact=True).click()
    page.locator("#data").get_by_text("Top").click()
    assert page.evaluate("scrollY") == 0


def test_findings_are_shown_and_odd_names_stay_text(project, browser, monkeypatch):
    monkeypatch.chdir(project.root)
    odd = "<img src=x onerror=alert(1)>\x1b[2J" + "猫long" * 20
    info, table = Path("data/processed/dataset.json"), Path("data/processed/rows.npz")
    read, rows = DataInfo.read(info), Rows.load(table)
    classes = [odd, *read.classes[1:]]
    read.model_copy(update={"classes": classes, "name": odd}).write(info)
    files = [f"={odd},{number}.png" for number in range(len(rows))]
    table.unlink()
    dataclasses.replace(rows, file=np.array(files)).save(table)
    Path("reports/audit.csv").unlink()
    with Path("reports/audit.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("file", "split", "issue", "label", "suggestion", "score", "other_file"),
                (f"'{files[0]}", "train", "label", "3", "7", 0.9, ""),
                (f"'{files[1]}", "val", "duplicate", "3", "", 0.8, f"'{files[2]}"),
            ]
        )

    explore.run(None)
    ending = "\n".join(report.run(["basic-0"], audited=True))
    assert "doubts 1 of the labels" in " ".join(ending.split())
    assert "\x1b" not in ending
    page = opened(browser, project.root, 375)
    assert page.locator("#audit img").count() == 3
    assert "looks like 7" in page.inner_text("#audit")
    example = list(csv.reader(page.inner_text("#audit pre").splitlines()))
    assert [row[1] for row in example] == ["label", "7", "exclude"]
    assert page.locator("img[src=x]").count() == 0
    assert page.locator(".matrix").bounding_box()["height"] < 600
    assert page.evaluate(CUT_OFF) == []
