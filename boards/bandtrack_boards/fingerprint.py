"""Stands for the core's Verilog where none can be made: on a board, and at a warm start."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path

from bandtrack import cache_file
from bandtrack_boards.cache import cache_folder

_HARDWARE = "bandtrack_hw"
_PACKAGES = (_HARDWARE, "bandtrack_firmware", "bandtrack")


def fingerprint(settings: str) -> str:
    """A hash of `settings` and of the code that the HDL runs, the same on every machine.

    Comments, docstrings and layout are no part of it, and nor is what the HDL does not import.
    """
    texts = {name: path.read_bytes() for name, path in _modules()}
    # Parsing would cost a board seconds at every start.
    stored, recipe = (
        cache_folder("design") / "code.txt",
        _digest(texts, Path(__file__).read_bytes()),
    )
    code = cache_file.read(stored, recipe)
    if code is None:
        code = _digest(sorted(_hardware_code(texts).items())).encode()
        cache_file.write(stored, code, recipe)
    return _digest(settings, code)


def _modules() -> Iterator[tuple[str, Path]]:
    for folder in map(_folder, _PACKAGES):
        for path in sorted(folder.rglob("*.py")):
            name = ".".join(path.relative_to(folder.parent).with_suffix("").parts)
            # An editor's lock file is no module, and this __init__ only names the public interface.
            if path.stem.isidentifier() and name != "bandtrack.__init__":
                yield name.removesuffix(".__init__"), path


def _hardware_code(texts: Mapping[str, bytes]) -> dict[str, object]:
    """The HDL's modules and all that they import, found by reading: a board cannot run them."""
    waiting = [name for name in texts if name.partition(".")[0] == _HARDWARE]
    code: dict[str, object] = {}
    while waiting:
        name = waiting.pop()
        if name in texts and name not in code:
            tree = ast.parse(texts[name], name)
            code[name] = _essence(tree)
            waiting += _imports(tree)
    return code


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _essence(node: object) -> object:
    """Unlike `ast.dump`, the same in every Python: newer ones add fields, which stay empty."""
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 leaves empty pieces in an f-string.
        return [_essence(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        fields = {name: _essence(value) for name, value in ast.iter_fields(node)}
        return type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}
    if isinstance(node, list):
        return [_essence(item) for item in node if not _is_docstring(item)]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _folder(package: str) -> Path:
    return Path(import_module(package).__path__[0])
