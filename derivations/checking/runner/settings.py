"""Settings, from `derivations.toml` or from `[tool.derivations]` in `pyproject.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derivations.errors import InputError
from derivations.files import read_text

SETTINGS_FILES = ("derivations.toml", "pyproject.toml")
_BACKSLASH_IN_QUOTES = re.compile(r'[=,[\s]"[^"\n]*\\')
# In double quotes, TOML turns the `\b` of `\beta` and the `\n` of `\nu` into control characters.
_MANGLED_COMMAND = re.compile(r"[\x00-\x1f][A-Za-z]")


@dataclass(frozen=True)
class Settings:
    # The project's folder, if a settings file or a repository marks one.
    root: Path | None = None
    file: Path | None = None
    exclude: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    macro_files: tuple[Path, ...] = ()
    assume: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    baseline: Path | None = None
    min_decided: float = 0.0
    step_seconds: float = 15.0
    memory_mb: int = 1024


def find_settings(folder: Path) -> Settings:
    """The nearest settings at or above `folder`, within its repository."""
    folder = Path(os.path.realpath(folder))
    for root in (folder, *folder.parents):
        for name in SETTINGS_FILES:
            if os.path.isfile(root / name) and (table := _table(root / name)) is not None:
                return _validated(table, root / name)
        if os.path.exists(root / ".git"):
            return Settings(root)
    return Settings()


def _table(path: Path) -> Any:
    text = read_text(path, limit=1_000_000)
    is_ours = path.name == "derivations.toml"
    if not (is_ours or "derivations" in text):
        return None
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "; write LaTeX in 'single quotes'" if _BACKSLASH_IN_QUOTES.search(text) else ""
        raise InputError(f"{path}: {error}{hint}") from None
    tools = content.get("tool")
    if isinstance(tools, dict) and "derivations" in tools:
        return tools["derivations"]
    return content if is_ours else None


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_between(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and low <= value <= high


_EXPECTED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "assume": (_is_strings, "a list of strings"),
    "baseline": (lambda value: isinstance(value, str), "the name of a file"),
    "define": (_is_strings, "a list of strings"),
    "exclude": (_is_strings, "a list of patterns"),
    "macros": (_is_strings, "a list of file names or definitions"),
    "memory-mb": (_is_between(256, 1_000_000), "a number from 256 to 1000000"),
    "min-decided": (_is_between(0, 1), "a share from 0 to 1, such as 0.6"),
    "step-seconds": (_is_between(0.1, 3600), "a number from 0.1 to 3600"),
}


def _validated(table: Any, path: Path) -> Settings:
    if not isinstance(table, dict):
        raise InputError(f"{path}: `tool.derivations` must be a table")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _EXPECTED:
            raise InputError(f"{path}: unknown setting `{key}`; there are {', '.join(_EXPECTED)}")
        is_valid, expected = _EXPECTED[key]
        if not is_valid(value):
            raise InputError(f"{path}: `{key}` must be {expected}, not {value!r}")
        if isinstance(value, list) and any(map(_MANGLED_COMMAND.search, value)):
            raise InputError(f"{path}: write the LaTeX of `{key}` in 'single quotes'")
        values[key.replace("-", "_")] = tuple(value) if isinstance(value, list) else value
    macros = values.get("macros", ())
    values["macros"] = tuple(entry for entry in macros if entry.lstrip().startswith("\\"))
    values["macro_files"] = tuple(_inside(path, m) for m in macros if m not in values["macros"])
    if "baseline" in values:
        values["baseline"] = _inside(path, values["baseline"])
    return Settings(path.parent, path, **values)


def _inside(settings_file: Path, name: str) -> Path:
    path = (settings_file.parent / name).resolve()
    if not path.is_relative_to(settings_file.parent):
        raise InputError(f"{settings_file}: `{name}` is outside the project's folder")
    return path
