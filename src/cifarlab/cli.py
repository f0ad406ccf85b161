"""The `cifarlab` command. Each imports what it needs itself, so that all start quickly."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cifarlab.base.errors import UserError, short_errors, warn
from cifarlab.base.parallel import tune_process
from cifarlab.base.workspace import PACKAGE, find_project

if TYPE_CHECKING:
    from cifarlab.data.settings import DataSettings

app = typer.Typer(
    help="Find out which image classifier is better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
Model = Annotated[
    str | None,
    Option(
        help="A model's name, EXPERIMENT[:MODEL], a path or an MLflow URI.",
        show_default="the leaderboard's first",
    ),
]
Changes = Annotated[list[str] | None, Option("-S", "--set-param", help="key=value")]
AsJson = Annotated[bool, Option("--json", help="For programs to read.")]
Side = Annotated[str | None, Argument(help="An experiment or a git revision, with :MODEL or not.")]


@app.command()
def init(
    folder: Path,
    data: Annotated[Path | None, Option(help="Your own photos, for the `photos` recipe.")] = None,
) -> None:
    """Make a new project."""
    from cifarlab.config.project import create_project

    create_project(folder, data)
    quick = "" if data else ", or `cifarlab run demo` for a quick look"
    print(f"Ready. Go to {folder} and run `dvc repro`{quick}.")


@app.command()
def upgrade() -> None:
    """Bring a project that an earlier release made up to this one."""
    from cifarlab.config.upgrade import upgrade

    print(*upgrade(find_project()), sep="\n")


@app.command()
def inspect(path: Path, settings: Changes = None, as_json: AsJson = False) -> None:
    """Say how a folder or an archive would be read."""
    from cifarlab.data.inspect import inspect

    inspect(_source(path, settings), as_json)


@app.command(context_settings=PASS_ON)
def run(
    context: typer.Context,
    recipe: Annotated[str, Argument(help="photos, default, demo or a file's name in recipes/.")],
    settings: Changes = None,
) -> None:
    """Run a recipe as a DVC experiment. Other options go to `dvc exp run`."""
    root = _use_project_code()
    from cifarlab.config.recipes import overrides, require_plain_cache_path, run_dvc

    if {"--temp", "--queue"} & set(context.args):
        require_plain_cache_path(root)
    sys.exit(run_dvc("exp", "run", *overrides(recipe, settings or [], root), *context.args))


@app.command()
def compare(
    first: Side = None,
    second: Side = None,
    on_test: Annotated[bool, Option("--test", help="Use test images, not validation.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether one experiment is better than another, or rank them all."""
    from cifarlab.reporting.compare import compare

    compare(find_project(), first, second, on_test, as_json)


@app.command()
def evaluate(
    path: Path, model: Model = None, settings: Changes = None, as_json: AsJson = False
) -> None:
    """Score a model on other labelled images."""
    from cifarlab.inference.classifier import Classifier
    from cifarlab.inference.evaluate import evaluate, print_evaluation

    source = _source(path, settings)
    print_evaluation(evaluate(Classifier(model), source), as_json)


@app.command()
def predict(
    paths: Annotated[list[Path], Argument(help="Image files and folders.")],
    model: Model = None,
    as_json: Annotated[bool, Option("--json", help="Every class's probability.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Path, label and confidence.")] = False,
    grid: Annotated[Path | None, Option(help="Also draw the first 60 in this PNG.")] = None,
    explain: Annotated[Path | None, Option(help="Draw what it looked at, in this folder.")] = None,
) -> None:
    """Classify images."""
    from cifarlab.inference import output
    from cifarlab.inference.classifier import Classifier

    if as_json and as_csv:
        raise UserError("--json and --csv exclude each other. Give one.")
    classifier = Classifier(model)
    predictions = classifier.predict(*paths)
    if grid:
        output.draw_grid(predictions, grid)
    if explain:
        output.explain(classifier, predictions, explain)
    show = output.print_json if as_json else output.print_csv if as_csv else output.print_table
    show(predictions)


@app.command()
def serve(model: Model = None, host: str = "127.0.0.1", port: int = 5001) -> None:
    """Classify images on a page, and over HTTP."""
    from cifarlab.inference.classifier import Classifier
    from cifarlab.inference.serve import serve

    serve(Classifier(model), host, port)


@app.command()
def export(model: Model = None, output: Path = Path("exports")) -> None:
    """Write a model as ONNX and LiteRT, for use without cifarlab."""
    from cifarlab.inference.classifier import Classifier
    from cifarlab.inference.export import export

    export(Classifier(model), output)


@app.command()
def ui(port: int = 5000) -> None:
    """Sync, then open MLflow on this project's runs."""
    from cifarlab.tracking.viewer import open_viewer

    open_viewer(find_project(), port)


@app.command()
def sync() -> None:
    """Log to MLflow whatever the workspace holds and the store lacks."""
    from cifarlab.tracking.viewer import sync_project

    sync_project(find_project())


@app.command()
def sweep(
    space: Annotated[Path, Argument(help="A YAML file of ranges and choices.")],
    trials: Annotated[int | None, Option(min=1, help="How many in all.")] = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
) -> None:
    """Search for better parameters, here or on a Dask cluster."""
    root = _use_project_code()
    try:
        from cifarlab.sweep.command import run_sweep
    except ModuleNotFoundError as error:
        raise UserError(f"Sweeps need {error.name}. Install cifarlab's `sweep` extra.") from error

    run_sweep(root, space, trials, scheduler)


def _source(path: Path, settings: list[str] | None) -> DataSettings:
    """Another source than the project's, so none of the project's keys apply to it."""
    from cifarlab.config.recipes import parse_settings
    from cifarlab.config.schema import Params, check_source
    from cifarlab.params import nest, validate

    source = path.resolve() if path.exists() else path
    values = {"data.source": source, "data.corrections": os.devnull}
    data = validate(Params, nest(values | parse_settings(settings or [])[0])).data
    check_source(data)
    return data


def _use_project_code() -> Path:
    """Start again on the project's own source, if it holds one. Return its root."""
    from cifarlab.pipeline.runner import require_pinned_version

    require_pinned_version(root := find_project())
    # Stages call `python`, which must be this one even if no environment is activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    own = root / "src/cifarlab/cli.py"
    if own.exists() and not own.parent.samefile(PACKAGE):
        if not (root / "pyproject.toml").exists():
            warn("This project runs its own, older copy of cifarlab. Run `cifarlab upgrade`.")
        os.environ["PYTHONPATH"] = str(root / "src")
        os.execv(sys.executable, [sys.executable, "-m", "cifarlab.cli", *sys.argv[1:]])
    return root


def main() -> None:
    tune_process()
    with short_errors():
        app(prog_name="cifarlab")


if __name__ == "__main__":
    main()
