"""The whole experiment as one HTML file that needs no network."""

import csv
from collections import Counter
from itertools import dropwhile
from pathlib import Path

import jinja2

from cifarlab.base.errors import reading
from cifarlab.base.workspace import DATA_FIGURES, LEDGER, READING
from cifarlab.data.dataset import Dataset
from cifarlab.data.reading import Reading
from cifarlab.params import flatten
from cifarlab.reporting import findings, leaderboard, model_figures
from cifarlab.reporting.comparison_figures import comparison_charts
from cifarlab.reporting.data_figures import class_counts, data_views, largest_share
from cifarlab.reporting.pictures import data_url
from cifarlab.reporting.verdict import Verdict, diagnosis
from cifarlab.runs.ranking import rank
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result

MOST_NAMED_FILES = 2000


def render_page(
    verdict: Verdict,
    summary: dict[str, Standing],
    results: list[Result],
    data: Dataset,
    audit: findings.Findings | None,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "url": data_url,
        "percent": "{:.1%}".format,
        "number": "{:,}".format,
        "flat": flatten,
    }
    # Less its table of counts, which the page draws to fit any width.
    opening, *rest = Reading.read(READING).lines()
    read = [opening, *dropwhile(lambda line: line.startswith(" "), rest)]
    return environment.get_template("page.html").render(
        verdict=verdict,
        board=leaderboard.cells(summary),
        comparison=comparison_charts(summary, results),
        runs=rank(results),
        data=data,
        counts=class_counts(data),
        chance=largest_share(data),
        views=data_views(data, data.classes, DATA_FIGURES),
        read=read,
        left_out=_left_out(LEDGER),
        audit=audit,
        findings=findings,
        figures=model_figures,
        diagnosis=diagnosis,
    )


def _left_out(ledger: Path) -> list[dict[str, str]]:
    """The first files of each status but `used`."""
    seen: Counter[str] = Counter()
    rows = []
    with reading(ledger), ledger.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            seen[row["status"]] += 1
            if row["status"] != "used" and seen[row["status"]] <= MOST_NAMED_FILES:
                rows.append(row)
    return rows
