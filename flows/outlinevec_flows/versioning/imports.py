"""Which of our files and which packages a module can reach, read from the source alone."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import outlinevec

_ROOTS = {
    "outlinevec": Path(outlinevec.__file__).parents[1],
    "outlinevec_flows": Path(__file__).parents[2],
}
# As a table of readers names them, for `resolve_name`.
_NAMED = re.compile(r"(outlinevec(?:_flows)?(?:\.\w+)+):\w+")


@dataclass(frozen=True)
class Reached:
    files: tuple[Path, ...]
    packages: frozenset[str]  # by the name that is imported


@dataclass(frozen=True)
class _Module:
    at_import: frozenset[str]
    in_all: frozenset[str]
    files: tuple[Path, ...]  # with the data in each folder, beside or above it, that it names


def reach(called: Iterable[str], imported: Iterable[str] = ()) -> Reached:
    """The functions of the `called` modules may run, so the imports inside those count too."""
    waiting = [*((name, True) for name in called), *((name, False) for name in imported)]
    seen: set[tuple[str, bool]] = set()
    files: dict[str, tuple[Path, ...]] = {}
    packages = set()
    while waiting:
        name, runs = item = waiting.pop()
        if (top := name.partition(".")[0]) not in _ROOTS:
            packages.add(top)
        elif item not in seen and (module := _read(name)):
            seen.add(item)
            files[name] = module.files
            waiting += [(other, runs) for other in (module.in_all if runs else module.at_import)]
            if parent := name.rpartition(".")[0]:
                waiting.append((parent, False))
    in_order = (file for name in sorted(files) for file in files[name])
    return Reached(tuple(in_order), frozenset(packages - sys.stdlib_module_names))


def _source(name: str) -> Path | None:
    if (root := _ROOTS.get(name.partition(".")[0])) is None:
        return None
    place = root.joinpath(*name.split("."))
    return next((p for p in (place / "__init__.py", place.with_suffix(".py")) if p.is_file()), None)


@cache
def _read(name: str) -> _Module | None:
    if (source := _source(name)) is None:
        return None
    nodes = list(_walk(ast.parse(source.read_bytes()), False))
    found = [(other, inner) for node, inner in nodes for other in _imports(node)]
    texts = {node.value for node, _ in nodes if isinstance(node, ast.Constant)}
    texts.discard("__pycache__")  # which fills as the modules are used
    named = (_NAMED.fullmatch(text) for text in texts if isinstance(text, str))
    above = source.parents[: max(1, name.count("."))]
    folders = (p for home in above for p in home.iterdir() if p.name in texts and p.is_dir())
    data = (file for p in folders if not any(p.rglob("*.py")) for file in p.rglob("*"))
    return _Module(
        frozenset(other for other, inner in found if not inner),
        frozenset([*(other for other, _ in found), *(match[1] for match in named if match)]),
        (source, *sorted(filter(Path.is_file, data))),
    )


def _walk(node: ast.AST, in_function: bool) -> Iterator[tuple[ast.AST, bool]]:
    if isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
        return
    yield node, in_function
    for child in ast.iter_child_nodes(node):
        yield from _walk(child, in_function or isinstance(node, ast.FunctionDef))


def _imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            inner = f"{node.module}.{alias.name}"
            yield inner if _source(inner) else str(node.module)
    elif isinstance(node, ast.Call) and "import_module" in ast.unparse(node.func):
        yield from re.findall(r"^f?'(\w+)\.", ast.unparse(node.args[0]))
