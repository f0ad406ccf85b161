"""The `cifarlab` command. Each imports what it needs itself, so that all start quickly."""

import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

from cifarlab.base.errors import UserError, short_errors
from cifarlab.base.workspace import find_project

app = typer.Typer(
    help="Find out which image classifier is better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
Model = Annotated[
    str | None,
    Option(help="A name, a path or an MLflow URI.", show_default="the best on validation"),
]


@app.command(context_settings=PASS_ON)
def run(
    context: typer.Context,
    recipe: Annotated[str, Argument(help="A file's name in recipes/.")],
    settings: Annotated[list[str] | None, Option("-S", "--set-param", help="key=value")] = None,
) -> None:
    """Run a recipe as a DVC experiment. Other options go to `dvc exp run`."""
    root = _use_project_code()
    from cifarlab.config.recipes import overrides, require_plain_cache_path

    if {"--temp", "--queue"} & set(context.args):
        require_plain_cache_path(root)
    _become("dvc", "exp", "run", *overrides(recipe, settings or [], root), *context.args)


@app.command()
def sync() -> None:
    """Log to MLflow whatever the workspace holds and the store lacks."""
    _sync()


@app.command()
def ui(port: int = 5000) -> None:
    """Sync, then open MLflow on this project's runs."""
    from cifarlab.tracking.viewer import open_viewer

    open_viewer(*_sync(), port)


@app.command()
def predict(
    paths: Annotated[list[Path], Argument(help="Image files and folders.")],
    model: Model = None,
    as_json: Annotated[bool, Option("--json", help="Every class's probability.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Path, label and confidence.")] = False,
    grid: Annotated[Path | None, Option(help="Also draw the first 60 in this PNG.")] = None,
) -> None:
    """Classify images."""
    from cifarlab.inference import output
    from cifarlab.inference.classifier import Classifier

    if as_json and as_csv:
        raise UserError("--json and --csv exclude each other. Give one.")
    predictions = Classifier(model).predict(*paths)
    if grid:
        output.draw_grid(predictions, grid)
    show = output.print_json if as_json else output.print_csv if as_csv else output.print_table
    show(predictions)


@app.command()
def serve(model: Model = None, host: str = "127.0.0.1", port: int = 5001) -> None:
    """Classify images over HTTP, with MLflow's model server."""
    from cifarlab.inference.classifier import Classifier
    from cifarlab.inference.serve import serve

    serve(Classifier(model), host, port)


@app.command()
def export(model: Model = None, output: Path = Path("exports")) -> None:
    """Write a model as ONNX and LiteRT, with its class names."""
    from cifarlab.inference.export import export

    for name, gap in export(model, output).items():
        print(f"{output / name}: probabilities within {gap:.0e} of the Keras model's")
    print(f"{output / 'classes.json'}: the classes, in the order of the probabilities")


@app.command()
def init(folder: Path) -> None:
    """Make a new project."""
    from cifarlab.config.project import create_project

    create_project(folder)
    print(f"Ready. Go to {folder} and run `dvc repro`, or `cifarlab run demo` for a quick look.")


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


def _sync() -> tuple[str, str | None]:
    """Return the store's URI, and the MLflow experiment that the workspace belongs to."""
    root = find_project()
    from cifarlab.runs.results import Result, stored_names
    from cifarlab.tracking import runs, store

    results = [Result.read(root, name) for name in stored_names(root)]
    with store.open_store() as opened:
        added = runs.sync(opened, results)
        print(f"Logged {', '.join(added)}." if added else "MLflow is up to date.")
        latest = max(
            (result.training for result in results), key=lambda t: t["started"], default=None
        )
        return opened.uri, opened.experiment(latest["data"]["name"]) if latest else None


def _use_project_code() -> Path:
    """Start again on the project's own copy, which may have more architectures. Return its root."""
    root = find_project()
    # Stages call `python`, which must be this one even if no environment is activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    own = root / "src/cifarlab/cli.py"
    if own.exists() and not own.samefile(__file__):
        os.environ["PYTHONPATH"] = str(root / "src")
        _become("cifarlab.cli", *sys.argv[1:])
    return root


def _become(module: str, *arguments: str) -> NoReturn:
    os.execv(sys.executable, [sys.executable, "-m", module, *arguments])


def main() -> None:
    with short_errors():
        app(prog_name="cifarlab")


if __name__ == "__main__":
    main()
