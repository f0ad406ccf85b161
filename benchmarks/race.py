"""Times stock Keras, this pipeline and, if given, a peer, in turn, and prints the ratios."""

import argparse
import json
import shlex
import statistics
from pathlib import Path

from matplotlib.ticker import PercentFormatter

from benchmarks.common import dataset, last_json, measure, recipe
from cifarlab.base.files import Json, write_json
from cifarlab.reporting.style import BLUE, GREY, ORANGE, drawing

SEEDS = {"fast-82": (41, 42, 43), "fast-90": (41,), "fast-94": (42,)}  # No search used these.
REFERENCE_IMAGES = 800_000  # What reference-batchnorm trains on in all.
REFERENCE_ACCURACY = 0.8157  # As its tutorial reports.


def race(target: str, peer: str | None, stock: float) -> Json:
    runs: dict[str, list[Json]] = {"cifarlab": [], "peer": []}
    folder = dataset(recipe(target)).folder
    for seed in SEEDS[target]:
        runs["cifarlab"].append(measure("ours", target, seed, "{}"))
        if peer:
            runs["peer"].append(last_json([*shlex.split(peer), target, str(seed), str(folder)]))
    result: Json = {"stock_seconds": stock}
    for name, done in runs.items():
        if done:
            result[name] = {k: statistics.mean(r[k] for r in done) for k in ("seconds", "accuracy")}
            seconds, score = result[name].values()
            each = ", ".join(f"{run['accuracy']:.2%} in {run['seconds']:.1f} s" for run in done)
            print(
                f"{target} {name}: {score:.2%} in {seconds:.1f} s, S/{stock / seconds:.1f} ({each})"
            )
    if peer:
        ratio = result["peer"]["seconds"] / result["cifarlab"]["seconds"]
        print(f"{target}: {ratio:.2f} times the peer's speed; S is {stock:.0f} s", flush=True)
    return result


def draw(results: Json, path: Path) -> None:
    with drawing(path, 3.6) as axes:
        for name, ink in (("cifarlab", BLUE), ("peer", ORANGE)):
            if points := [
                (r[name]["seconds"], r[name]["accuracy"]) for r in results.values() if name in r
            ]:
                axes.plot(*zip(*points, strict=True), "o-", color=ink, label=name)
        stock = statistics.mean(result["stock_seconds"] for result in results.values())
        axes.plot(
            stock, REFERENCE_ACCURACY, "s", color=GREY, label="stock Keras (reported accuracy)"
        )
        axes.set(xscale="log", xlabel="training time in seconds", ylabel="CIFAR-10 test accuracy")
        axes.set_xticks([10, 30, 100, 300, 1000], ["10", "30", "100", "300", "1000"])
        axes.minorticks_off()
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid()
        axes.figure.legend(ncols=3, loc="outside lower center")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(SEEDS), help=", ".join(SEEDS))
    parser.add_argument(
        "--peer",
        help="a command that takes TARGET SEED DATA_FOLDER and prints JSON: seconds, accuracy",
    )
    parser.add_argument("--output", type=Path, default=Path(".cifarlab/benchmarks"))
    options = parser.parse_args()
    stored = options.output / "race.json"
    results = json.loads(stored.read_text()) if stored.exists() else {}
    stock = REFERENCE_IMAGES / measure("stock", "batchnorm")["rate"]
    for target in options.targets:
        results[target] = race(target, options.peer, stock)
        write_json(stored, results)
    draw(dict(sorted(results.items())), options.output / "race.png")


if __name__ == "__main__":
    main()
