"""An experiment's model as `cifarlab compare` sees it, and what differs between two."""

from dataclasses import dataclass
from pathlib import Path

from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import Json
from cifarlab.base.workspace import git
from cifarlab.evaluation.comparison import Answers
from cifarlab.params import flatten
from cifarlab.runs.experiments import WORKSPACE, Revision, find_revision, history, open_revision
from cifarlab.runs.ranking import rank
from cifarlab.runs.records import Training


@dataclass(frozen=True)
class Contender:
    name: str
    revision: Revision
    training: Training  # Of its best seed.
    keys: frozenset[str]  # Of all its seeds.
    answers: Answers
    rivals: int  # The models that it was chosen over.
    seeds: list[int]

    @property
    def model(self) -> str:
        return str(self.training.job["model"])

    @property
    def classes(self) -> set[str]:
        return set(self.answers.classes)

    @property
    def settings(self) -> Json:
        job = {name: value for name, value in self.training.job.items() if name != "seed"}
        data = self.training.data
        return flatten(job | {"preprocess": data.settings, "data": str(data.version)[:8]})


def named(root: Path, name: str, split: str) -> Contender:
    """`name` is an experiment, a git revision or "workspace", optionally with :MODEL."""
    experiment, _, model = name.partition(":")
    if not (revision := find_revision(root, experiment or WORKSPACE.name)):
        raise UserError(
            f"There is no experiment or git revision {experiment!r}. `dvc exp list -A` names the "
            "experiments, and workspace:MODEL is a model of the current one."
        )
    return _contender(root, revision, name, model, split)


def every_contender(root: Path, split: str) -> list[Contender]:
    """The workspace's first, then the newest. Each trained model comes once."""
    found: dict[frozenset[str], Contender] = {}
    problems = []
    for revision in [WORKSPACE, *reversed(history(root))]:
        try:
            contender = _contender(root, revision, revision.name, "", split)
        except UserError as error:
            problems.append((revision, error))
            continue
        earlier = found.get(contender.keys)
        if not earlier or (revision.baseline and not earlier.revision.baseline):
            found[contender.keys] = contender  # An experiment's name says the most.
    if not found:
        raise problems[0][1]
    if errors := [error for revision, error in problems if revision.baseline]:
        warn(f"Left out {len(errors)} of the experiments. {errors[0]}")
    return list(found.values())


def changes(root: Path, a: Contender, b: Contender) -> dict[str, str]:
    """The parameters, data and code that differ, each as "A's | B's"."""

    def facts(side: Contender) -> Json:
        data, source = side.training.data, side.training.provenance
        return side.settings | {
            "seeds": side.seeds,
            "data.source": data.source,
            "images": sum(data.counts.values()),
            "cifarlab": source.version,
            f"code of {side.model}": str(source.code)[:8],
        }

    ours, theirs = facts(a), facts(b)
    shared = [name for name in ours if name in theirs]
    found = {
        name: f"{ours[name]} | {theirs[name]}" for name in shared if ours[name] != theirs[name]
    }
    only = [sorted(a.classes - b.classes), sorted(b.classes - a.classes)]
    if any(only):
        found["classes of its own"] = " | ".join(", ".join(names) or "none" for names in only)
    if a.revision.commit != b.revision.commit:
        commits = [side.revision.commit for side in (a, b) if side.revision.commit]
        if files := git("-C", root, "diff", "--name-only", "-z", *commits, "--", "*.py"):
            found["code files"] = ", ".join(files.strip("\0").split("\0"))
    return found


def _contender(root: Path, revision: Revision, name: str, model: str, split: str) -> Contender:
    with open_revision(root, revision) as results:
        chosen = [result for result in results if model in ("", result.model, result.name)]
        if not chosen:
            choices = ", ".join(rank(results))
            raise UserError(f"{revision.name} has no model {model!r}. Choose from: {choices}.")
        if len({result.training.data.digest for result in chosen}) > 1:
            raise UserError(f"{name} is half way through a change of data. Run `dvc repro`.")
        leader, *rivals = rank(chosen).values()
        seeds = [found for seed in leader if (found := seed.predictions()) is not None]
    if len(seeds) < len(leader):
        raise UserError(
            f"{name} was made by cifarlab 0.1.0, which kept no answer for each image. Run it again."
        )
    if not len(seeds[0].validation) and (split != "test" or rivals):
        raise UserError(f"{name} has no validation images. Give {revision.name}:MODEL and --test.")
    training, keys = leader[0].training, frozenset(seed.training.key for seed in leader)
    answers = Answers(training.data.classes, [getattr(seed, split) for seed in seeds])
    numbers = sorted(seed.training.job["seed"] for seed in leader)
    return Contender(name, revision, training, keys, answers, len(rivals), numbers)
