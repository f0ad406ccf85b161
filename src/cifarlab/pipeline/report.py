"""The report stage: metrics, figures, the page, and the words that end a run."""

import shutil
import textwrap
from pathlib import Path

from cifarlab.base.files import atomic, write_text
from cifarlab.base.text import printable
from cifarlab.base.workspace import AUDIT, DATA_FIGURES, FIGURES, METRICS, PAGE, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.summary import summarize
from cifarlab.reporting.charts import save_charts
from cifarlab.reporting.comparison_figures import comparison_charts
from cifarlab.reporting.data_figures import largest_share
from cifarlab.reporting.findings import read_findings
from cifarlab.reporting.leaderboard import text_table
from cifarlab.reporting.metrics_files import write_metrics
from cifarlab.reporting.model_figures import draw_model
from cifarlab.reporting.page import render_page
from cifarlab.reporting.verdict import Verdict, judge
from cifarlab.runs.ranking import rank
from cifarlab.runs.records import Comparison, Standing
from cifarlab.runs.results import Result


def run(names: list[str], audited: bool) -> list[str]:
    """Return the lines that end the run in the terminal."""
    data, results = Dataset(PROCESSED), [Result.read(Path(), name) for name in names]
    summary = summarize(results, data.rows.label[data.indices("test")])
    first = next(iter(rank(results).values()))[0]
    findings = read_findings(AUDIT) if audited else None
    verdict = judge(summary, first, data.info, largest_share(data), findings or {})
    page = render_page(verdict, summary, results, data, findings)

    with atomic(FIGURES) as draft:
        # A copy, which stays true of these runs when `explore` is run for other values.
        (draft / "data").mkdir(parents=True)
        for path in DATA_FIGURES.glob("*.png"):
            shutil.copyfile(path, draft / "data" / path.name)
        for name, charts in comparison_charts(summary, results).items():
            save_charts(charts, draft / f"{name}.png")
        for result in results:
            draw_model(result, data, draft / result.name, attention=result is first)
            note = Comparison(key=result.training.key, summary=summary[result.model])
            note.write(draft / result.name / "comparison.json")
    write_metrics(summary, results, data.classes, METRICS)
    write_text(PAGE, page)
    return _ending(summary, verdict)


def _ending(summary: dict[str, Standing], verdict: Verdict) -> list[str]:
    width = min(shutil.get_terminal_size().columns, 100)

    def wrapped(text: str) -> list[str]:
        return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)

    lines = ["", *text_table(summary, width), "", *wrapped(f"{verdict.headline}.")]
    for paragraph in verdict.paragraphs:
        lines += ["", *wrapped(paragraph)]
    lines += ["", f"The report is {PAGE}. To compare the runs in MLflow: cifarlab ui", ""]
    for step in verdict.steps:
        lines += [*wrapped(f"{step.reason}:"), f"    {step.command}"]
    return [printable(line) for line in lines]
