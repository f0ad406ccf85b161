from helpers import free_port, read_until
from playwright.sync_api import expect


def test_ui_opens_the_table_of_runs(project, browser):
    with project.start("cifarlab", "ui", "--port", free_port()) as process:
        address = read_until(process, "MLflow is at").split()[-1]
        assert address.startswith("http://127.0.0.1:")
        page = browser.new_page()
        page.goto(address)
        for name in ("fast-0", "basic-0"):
            expect(page.get_by_role("link", name=name).first).to_be_visible(timeout=90_000)
