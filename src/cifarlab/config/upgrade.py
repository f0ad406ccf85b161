"""Brings a project that an earlier release made up to the installed one."""

import os
import shutil
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import write_text
from cifarlab.base.workspace import ARCHITECTURES, PACKAGE, PARAMS_FILE, PIN, SHIPPED, git
from cifarlab.config.project import managed_files, starting_files
from cifarlab.config.schema import FROM_SCRATCH, PRETRAINED, read_params
from cifarlab.version import VERSION

COPIED_CODE = ("src/cifarlab", "stages")
COPIED_SETTINGS = ("recipes", "datasets", "sweeps")
OLD_MODELS = Path("src/cifarlab/models")
WHITENING = "\nfrom cifarlab.models.whitening import start  # noqa: E402, F401\n"


def upgrade(root: Path) -> list[str]:
    """Return what to tell the user. Whatever is replaced is kept in a folder first."""
    if (root / "pyproject.toml").exists() and (root / "src/cifarlab").exists():
        raise UserError("This is cifarlab's own repository. Upgrade it with `git pull`.")
    os.chdir(root)
    pinned = PIN.read_text().strip() if PIN.exists() else "0.1.0"
    if pinned == VERSION:
        return [f"This project is already on cifarlab {VERSION}."]
    params = read_params()  # A mistake in it stops the upgrade before anything has changed.
    kept, untouched = Path(f".cifarlab/before-{VERSION}"), _untouched()
    copied = [path for folder in COPIED_CODE for path in _files(Path(folder))]
    own = [path for path in copied if path.is_relative_to(OLD_MODELS) and _is_own(path, untouched)]
    if clash := {path.stem for path in own} & set(PRETRAINED):
        raise UserError(f"{', '.join(clash)} is now a built-in model's name. Rename yours first.")

    for path in [*copied, Path("dvc.yaml"), PARAMS_FILE]:
        if not (kept / path).exists():
            (kept / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, kept / path)
    for path in own:
        _move_architecture(path)
    edited = [path for path in [*copied, Path("dvc.yaml")] if path not in {*untouched, *own}]
    if PIN.exists():
        edited = [] if Path("dvc.yaml").read_text() == managed_files(params)["dvc.yaml"] else edited

    for name, text in starting_files().items():
        if not Path(name).exists():
            write_text(Path(name), text)
    for name in (".gitignore", ".dvcignore"):
        old = Path(name).read_text("utf-8").splitlines() if Path(name).exists() else []
        new = [line for line in (SHIPPED / name).read_text().splitlines() if line not in old]
        write_text(Path(name), "".join(f"{line}\n" for line in old + new))
    # Through a hard link, damage to a file reaches its copy in DVC's cache too.
    config = Path(".dvc/config")
    write_text(config, config.read_text("utf-8").replace("reflink,hardlink,copy", "reflink,copy"))
    for name, text in managed_files(params).items():
        write_text(Path(name), text)
    for path in (path for folder in COPIED_SETTINGS for path in _files(Path(folder))):
        if path in untouched and (SHIPPED / path).exists():
            path.unlink()  # Or it would hide the library's newer one.
    for folder in COPIED_CODE:
        shutil.rmtree(folder, ignore_errors=True)
    for folder in ("src", *COPIED_SETTINGS):
        if Path(folder).is_dir() and not any(Path(folder).iterdir()):
            Path(folder).rmdir()
    # Queued experiments hold only what git tracks.
    git("add", "--", *managed_files(params), *starting_files(), ARCHITECTURES)
    git("add", "--update")

    lines = [f"Upgraded from cifarlab {pinned} to {VERSION}. The old files are in {kept}."]
    lines += [f"Moved {path} to {ARCHITECTURES / path.relative_to(OLD_MODELS)}." for path in own]
    lines += [f"You had edited {path}. That edit no longer applies." for path in edited]
    return [*lines, "Review it with `git diff --cached`, and commit. Then `dvc repro` trains anew."]


def _files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def _untouched() -> set[Path]:
    """The files that still are as `cifarlab init` committed them."""
    first = git("rev-list", "--max-parents=0", "HEAD").rpartition("\n")[2]
    if git("log", "-1", "--format=%s", first) != "Start the project":
        return set()  # With another history there is no telling, so all are named.
    made = git("ls-tree", "-r", "-z", "--name-only", first).split("\0")
    changed = git("diff", "--relative", "-z", "--name-only", "--no-renames", first).split("\0")
    return {Path(name) for name in set(made) - set(changed)}


def _is_own(path: Path, untouched: set[Path]) -> bool:
    """A built-in architecture that was edited stays in force, as one of the project's."""
    if path == OLD_MODELS / "__init__.py":
        return False
    built_in = path.stem in FROM_SCRATCH and (PACKAGE / "models" / path.name).exists()
    return not (built_in and path in untouched)


def _move_architecture(path: Path) -> None:
    target, content = ARCHITECTURES / path.relative_to(OLD_MODELS), path.read_bytes()
    if path.suffix == ".py":
        content = content.replace(b"cifarlab.backend", b"cifarlab.base.backend")
        content = content.replace(OLD_MODELS.as_posix().encode(), str(ARCHITECTURES).encode())
        if b'name="whiten"' in content:  # 0.1.0 filled such a layer by its name.
            content += WHITENING.encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
