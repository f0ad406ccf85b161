"""The whole experiment as one HTML file that needs no network."""

import base64
import csv
from collections import Counter
from pathlib import Path

import jinja2

from cifarlab.base.files import Json, write_text
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.curves import reading
from cifarlab.params import flatten
from cifarlab.reporting import leaderboard
from cifarlab.runs.results import Result

MOST_NAMED_FILES = 2000


def write_page(
    summary: dict[str, Json],
    results: list[Result],
    data: Dataset,
    ledger: Path,
    figures: Path,
    page: Path,
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"embed": _embed, "percent": "{:.1%}".format, "number": "{:,}".format}
    statuses, left_out = _read_ledger(ledger)
    job = results[0].training["job"]
    html = environment.get_template("page.html").render(
        summary=summary,
        board=leaderboard.cells(summary),
        explanation=leaderboard.explanation(summary),
        runs={model: [run for run in results if run.model == model] for model in summary},
        data=data.info,
        statuses=statuses,
        left_out=left_out,
        settings=flatten({"train": job["train"], "augment": job["augment"]}),
        data_figures=figures / "data",
        figures=figures,
        reading=reading,
    )
    write_text(page, html)


def _embed(path: Path) -> str:
    return f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"


def _read_ledger(path: Path) -> tuple[Counter[str], list[dict[str, str]]]:
    """The count of each status, and the first files of each that were not used."""
    statuses: Counter[str] = Counter()
    left_out = []
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            statuses[row["status"]] += 1
            if row["status"] != "used" and statuses[row["status"]] <= MOST_NAMED_FILES:
                left_out.append(row)
    return statuses, left_out
