"""The results of any DVC experiment or git revision, read in place from DVC's cache."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from cifarlab.base.errors import UserError, reading
from cifarlab.base.files import Json, read_json
from cifarlab.base.workspace import EVALUATIONS, FIGURES, MODELS, PARAMS_FILE, git
from cifarlab.runs.results import Result, run_names, stored_names

# It leaves every value as text, hashes included, and is many times quicker than DVC's parser.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Revision:
    name: str
    commit: str | None  # None for the workspace.
    baseline: str | None = None  # The commit that an experiment started from.
    time: int = 0


WORKSPACE = Revision("workspace", None)


def experiments(root: Path) -> list[Revision]:
    """The finished ones."""
    form = "--format=%(committerdate:unix) %(objectname) %(refname)"
    listing = git("-C", root, "for-each-ref", form, "refs/exps")
    found = re.findall(r"^(\d+) (\w+) refs/exps/(\w\w)/(\w+)/(.+)$", listing, re.MULTILINE)
    return [Revision(name, commit, a + b, int(time)) for time, commit, a, b, name in found]


def history(root: Path) -> list[Revision]:
    """The experiments, and the commits that recorded results, oldest first."""
    options = "--timestamp", "--reverse", "--branches", "HEAD"
    lines = map(str.split, git("-C", root, "rev-list", *options, "--", "dvc.lock").splitlines())
    commits = [Revision(commit[:7], commit, None, int(time)) for time, commit in lines]
    return sorted(commits + experiments(root), key=lambda revision: revision.time)


def find_revision(root: Path, name: str) -> Revision | None:
    if name == WORKSPACE.name:
        return WORKSPACE
    named = [revision for revision in experiments(root) if revision.name == name]
    if len(named) > 1:  # DVC keeps names apart only among one commit's experiments.
        head = git("-C", root, "rev-parse", "HEAD")
        named = [revision for revision in named if revision.baseline == head] or named
    if len(named) > 1:
        choices = ", ".join(str(revision.commit)[:7] for revision in named)
        raise UserError(f"Several experiments are called {name}. Give one of: {choices}.")
    if named:
        return named[0]
    if commit := git("-C", root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"):
        return Revision(name, commit)
    for stash, state in (("stash", "is still queued"), ("failed", "failed")):
        entries = git("-C", root, "reflog", "--format=%gs", f"refs/exps/celery/{stash}", "--")
        if any(entry.endswith(f":{name}") for entry in entries.splitlines()):
            raise UserError(f"The experiment {name} {state}. See `dvc queue status`.")
    return None


@contextmanager
def open_experiment(root: Path, name: str) -> Iterator[list[Result] | None]:
    """Yield None if nothing has this name. The results' files last as long as the block."""
    if revision := find_revision(root, name):
        with open_revision(root, revision) as results:
            yield results
    else:
        yield None


@contextmanager
def open_revision(root: Path, revision: Revision) -> Iterator[list[Result]]:
    if not revision.commit:
        yield _results(root, revision, current_names(root, revision))
        return
    with tempfile.TemporaryDirectory(prefix="cifarlab-") as temporary:
        folder, names = Path(temporary), current_names(root, revision)
        wanted = {home / name for home in (MODELS, EVALUATIONS) for name in names} | {FIGURES}
        for stage in _read(root, revision, Path("dvc.lock")).get("stages", {}).values():
            for output in stage.get("outs", []):
                path = Path(output["path"])
                found = path not in wanted or _link(root, output["md5"], folder / path)
                if not found and path != FIGURES:
                    pull = f"dvc exp pull origin {revision.name}"
                    cure = pull if revision.baseline else "dvc fetch --all-commits"
                    raise UserError(
                        f"DVC's cache lacks {path} of {revision.name}. If it was pushed, run "
                        f"`{cure}`. If not, run that experiment again."
                    )
        yield _results(folder, revision, names)


def _results(folder: Path, revision: Revision, names: list[str]) -> list[Result]:
    stored = stored_names(folder)
    if results := [Result.read(folder, name) for name in names if name in stored]:
        return results
    raise UserError(
        f"{revision.name} holds no trained models. `dvc exp list -A` names the experiments."
    )


def current_names(root: Path, revision: Revision = WORKSPACE) -> list[str]:
    params = _read(root, revision, PARAMS_FILE)
    return run_names(params.get("models", []), params.get("seeds", []))


def _read(root: Path, revision: Revision, path: Path) -> Json:
    if revision.commit:
        command = ["git", "cat-file", "blob", f"{revision.commit}:./{path}"]
        content = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout
    else:
        content = (root / path).read_bytes()
    try:
        return dict(yaml.load(content, LOADER) or {})
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path} of {revision.name} is not valid YAML. Correct it.") from error


def _link(root: Path, digest: str, folder: Path) -> bool:
    """Lay out a cached folder as links, and say whether the cache had all of it."""
    if not (listing := _cached(root, digest)):
        return False
    with reading(listing):
        files = {folder / entry["relpath"]: entry["md5"] for entry in read_json(listing)}
    for path, md5 in files.items():
        if ".." in path.parts or not path.is_relative_to(folder):
            return False
        if not (source := _cached(root, md5)):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(source)
    return True


def _cached(root: Path, digest: str) -> Path | None:
    """A file is named by its content, so DVC is asked for its folder only if the usual lacks it."""
    name = Path("files/md5", digest[:2], digest[2:])
    path = root.absolute() / ".dvc/cache" / name
    if not path.exists():
        path = _configured_cache(root.absolute()) / name
    return path if path.exists() else None


@functools.cache
def _configured_cache(root: Path) -> Path:
    from dvc.config import Config

    return Path(Config(str(root / ".dvc"))["cache"].get("dir") or root / ".dvc/cache")
