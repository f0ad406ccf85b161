"""Which code counts for a result: all that a module imports, without comments or layout."""

import ast
import functools
import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.workspace import ARCHITECTURES, PACKAGE, enclosing_project

MODELS = "cifarlab.models"


def model_folders() -> list[Path]:
    """What `cifarlab.models` is made of. A project's file takes the place of a built-in one."""
    root = enclosing_project() or Path.cwd()
    return [root / ARCHITECTURES, root / "src/cifarlab/models", PACKAGE / "models"]


def code_digest(modules: Iterable[str]) -> str:
    parts = (f"{name} {_read(path)[0]}" for name, path in sorted(imported(modules).items()))
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:20]


def imported(modules: Iterable[str]) -> dict[str, Path]:
    """These modules and all of the library's or the project's that they import, even lazily."""
    found: dict[str, Path] = {}
    waiting, seen, folders = list(modules), set(), model_folders()
    while waiting:
        name = waiting.pop()
        if name and name not in seen and (path := _locate(name, folders)):
            found[name] = path
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting += [name.rpartition(".")[0], *(_absolute(i, package) for i in _read(path)[1])]
        seen.add(name)
    return found


def named_files(modules: Iterable[str], texts: Iterable[object] = ()) -> list[Path]:
    """Other files that this code names, such as a page's template or an architecture's weights."""
    root, found = enclosing_project() or Path.cwd(), set()
    for name, path in imported(modules).items():
        words, homes = set(_read(path)[2]), [path.parent]
        if name.rpartition(".")[0] == MODELS or not name.startswith("cifarlab"):
            words |= {text for text in texts if isinstance(text, str)}
            homes += [
                root,
                *(path.parent / word for word in words),
                *(root / word for word in words),
            ]
        found |= _existing(homes, words)
    for page in [path for path in found if path.suffix == ".html"]:
        found |= _included(page)
    return sorted(found)


def _existing(homes: list[Path], words: set[str]) -> set[Path]:
    names = [word for word in words if re.fullmatch(r"[^\0\n]{1,200}\.(?!py$)\w+", word)]
    folders = [home for home in homes if len(str(home)) < 250 and home.is_dir()]
    return {path for folder in folders for name in names if (path := folder / name).is_file()}


def _included(page: Path) -> set[Path]:
    named = re.findall(r'{%-? *(?:include|import|from|extends) "(.+?)"', page.read_text("utf-8"))
    return {page, *(path for name in named for path in _included(page.with_name(name)))}


def _locate(name: str, folders: list[Path]) -> Path | None:
    if name.startswith(f"{MODELS}."):
        name = name.removeprefix(f"{MODELS}.")
    else:
        folders = [PACKAGE.parent if name.partition(".")[0] == "cifarlab" else folders[0].parent]
    stem = name.replace(".", "/")
    places = (folder / file for folder in folders for file in (f"{stem}/__init__.py", f"{stem}.py"))
    return next((path for path in places if path.is_file()), None)


def _absolute(name: str, package: str) -> str:
    levels = len(name) - len(name.lstrip("."))
    return f"{package.rsplit('.', levels - 1)[0]}.{name[levels:]}".strip(".") if levels else name


def _read(path: Path) -> tuple[str, list[str], list[str]]:
    try:
        return _summarize(path.read_bytes())
    except SyntaxError as error:
        raise UserError(f"Correct {path}, line {error.lineno}: {error.msg}.") from error


@functools.cache
def _summarize(source: bytes) -> tuple[str, list[str], list[str]]:
    """A digest of what the code does, its imports and its strings."""
    imports: list[str] = []
    strings: list[str] = []

    def words(node: object) -> Iterator[str]:
        """Not `ast.dump`, which differs between Pythons."""
        if isinstance(node, ast.Import):
            imports.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            dot = "." if node.module else ""
            imports.extend([base, *(f"{base}{dot}{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)

        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return  # A docstring.
        if not isinstance(node, ast.AST):
            yield repr(node)
            return
        yield f"{type(node).__name__}("
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [] if value is None else [value]:
                if inner := "".join(words(child)):
                    yield f"{field}={inner},"
        yield ")"

    return hashlib.sha256("".join(words(ast.parse(source))).encode()).hexdigest(), imports, strings
