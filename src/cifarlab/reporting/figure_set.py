"""Draws the figures of a whole experiment, on every core."""

import shutil
from pathlib import Path

from cifarlab.base.files import FORMAT_VERSION, Json, atomic, write_json
from cifarlab.base.parallel import process_pool
from cifarlab.data.dataset import Dataset
from cifarlab.reporting.comparison_figures import draw_comparison
from cifarlab.reporting.model_figures import draw_model
from cifarlab.runs.results import Result


def draw_all(
    summary: dict[str, Json], results: list[Result], data: Dataset, data_figures: Path, folder: Path
) -> None:
    with atomic(folder) as draft, process_pool(len(results)) as pool:
        jobs = [pool.submit(draw_model, result, data, draft / result.name) for result in results]
        draw_comparison(summary, results, draft)
        # A copy, which stays true of these runs when `explore` is run for other values.
        shutil.copytree(data_figures, draft / "data", copy_function=shutil.copyfile)
        for result, job in zip(results, jobs, strict=True):
            job.result()
            note = {"key": result.training["key"], "summary": summary[result.model]}
            write_json(
                draft / result.name / "comparison.json", {"format_version": FORMAT_VERSION} | note
            )
