import os
from pathlib import Path

from cifarlab.base.errors import short_errors
from cifarlab.base.workspace import DATA_FIGURES, FIGURES, LEDGER, METRICS, PAGE, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.summary import summarize
from cifarlab.params import read_yaml
from cifarlab.reporting.figure_set import draw_all
from cifarlab.reporting.leaderboard import print_leaderboard
from cifarlab.reporting.metrics_files import write_metrics
from cifarlab.reporting.page import write_page
from cifarlab.runs.results import Result, run_names
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.provenance import warn_if_detached
from cifarlab.tracking.runs import sync


def main() -> None:
    data = Dataset(PROCESSED)
    results = [Result.read(Path(), name) for name in run_names(read_yaml())]
    summary = summarize(results, data.split("test").labels)
    write_metrics(summary, results, data.classes, METRICS)
    draw_all(summary, results, data, DATA_FIGURES, FIGURES)
    write_page(summary, results, data, LEDGER, FIGURES, PAGE)
    Logbook().write(lambda store: sync(store, results, os.getenv("DVC_EXP_NAME")))
    print_leaderboard(summary)
    print(f"\nThe report is {PAGE}. To compare the runs in MLflow: cifarlab ui")
    warn_if_detached()


if __name__ == "__main__":
    with short_errors():
        main()
