import re

import requests
from helpers import free_port, read_until
from playwright.sync_api import expect

PATIENCE = 90_000


def test_ui_opens_on_the_ranked_runs_and_the_champion_says_how_to_load_it(project, browser):
    with project.start("cifarlab", "ui", "--port", port := free_port()) as process:
        address, home = read_until(process, "MLflow is at").split()[-1], f"http://127.0.0.1:{port}"
        page, asked = browser.new_page(viewport={"width": 1440, "height": 900}), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        for column in ("saved_val_accuracy", "test_accuracy", "train_seconds", "model"):
            expect(page.get_by_role("columnheader", name=column).first).to_be_visible(
                timeout=PATIENCE
            )
        names = page.get_by_role("link", name=re.compile(r"^(fast|basic)-0$"))
        expect(names).to_have_count(2, timeout=PATIENCE)
        on_screen = sorted(names.all(), key=lambda link: link.bounding_box()["y"])
        summary = project.json("metrics/summary.json")
        scores = [summary[link.inner_text()[:-2]]["val_accuracy"] for link in on_screen]
        assert scores == sorted(scores, reverse=True)

        champion = project.client.get_model_version_by_alias("digits", "champion")
        run = project.client.get_run(champion.run_id)
        model = run.data.tags["cifarlab.model_id"]
        page.goto(f"{home}/#/experiments/{run.info.experiment_id}/models/{model}")
        expect(page.get_by_text("from 0 to 255")).to_be_visible(timeout=PATIENCE)
        expect(page.locator("a[href='#/models/digits/versions/1']")).to_be_visible(timeout=PATIENCE)
        expect(page.get_by_text("Not registered")).to_have_count(0)

        assert all(url.startswith(home) for url in asked if url.startswith("http"))
        assert requests.get(home, headers={"Host": "elsewhere.example"}).status_code == 403
        table = requests.get(f"{home}/get-artifact?run_uuid={champion.run_id}&path=predictions.csv")
        assert table.text.startswith("file,split,label,predicted,confidence")
