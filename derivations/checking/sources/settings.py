"""The macros in a site's settings: YAML, JSON, TOML, Python, JavaScript and HTML.

Each file is parsed into plain data, and never run. One walk then finds the macros in that data.
"""

from __future__ import annotations

import ast
import re
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from typing import TYPE_CHECKING

from derivations.checking.latex.definitions import with_arguments
from derivations.checking.latex.macros import PACKAGES
from derivations.checking.sources.syntax import COMMAND, DEFINES

if TYPE_CHECKING:
    import tree_sitter

_HEADER_KEY = re.compile(r"(?:include[-_])?(?:in[-_]header|before[-_]body)|template-partials")
_PACKAGE_KEYS = frozenset({"packages", "load", "extensions", "extra_dependencies"})
_MAX_DEPTH = 40


@dataclass
class Found:
    # Pieces of LaTeX that hold definitions.
    definitions: list[str] = field(default_factory=list)
    # The files that are put at the top of each page.
    headers: list[str] = field(default_factory=list)


def find_macros(text: str, language: str) -> Found:
    """Nothing is found in a file that cannot be parsed."""
    found = Found()
    with suppress(ValueError, SyntaxError, RecursionError):
        _Walk(found).visit(LANGUAGES[language](text), ())
    return found


class _Walk:
    def __init__(self, found: Found) -> None:
        self._found = found
        # YAML's aliases and a script's variables may lead to one value in very many ways.
        self._seen: set[tuple[int, tuple[str, ...]]] = set()

    def visit(self, value: object, keys: tuple[str, ...]) -> None:
        if (id(value), keys[-2:]) in self._seen or len(keys) > _MAX_DEPTH:
            return
        self._seen.add((id(value), keys[-2:]))
        if isinstance(value, str):
            self._text(value, keys)
        elif isinstance(value, list):
            for entry in value:
                self.visit(entry, keys)
        elif isinstance(value, dict):
            # MathJax names its macros without a backslash; KaTeX and MyST name them with one.
            is_mathjax = keys[-2:] in (("tex", "macros"), ("mathjax", "macros"))
            for key, entry in value.items():
                name = "\\" + str(key).lstrip("\\") if is_mathjax else str(key)
                if not re.fullmatch(COMMAND, name):
                    self.visit(entry, (*keys, *re.findall(r"[^.]+", str(key).lower())))
                elif definition := _definition(name, entry):
                    self._found.definitions.append(definition)

    def _text(self, text: str, keys: tuple[str, ...]) -> None:
        package = text.rpartition("/")[2].removesuffix(".js")
        if "<script" in text and "<html>" not in keys:
            self._found.definitions += find_macros(text, ".html").definitions
        elif DEFINES.search(text) or r"\usepackage" in text:
            self._found.definitions.append(text)
        elif package in PACKAGES and _PACKAGE_KEYS.intersection(keys):
            self._found.definitions.append(rf"\usepackage{{{package}}}")
        elif any(map(_HEADER_KEY.fullmatch, keys[-2:])) and "\n" not in text.strip():
            self._found.headers.append(text.strip())


def _definition(name: str, value: object) -> str | None:
    match value:
        case str(body) | {"macro": str(body)} | [str(body)]:
            count = int(max(re.findall(r"(?<!#)#(\d)", body), default="0"))
            return with_arguments(count, body).definition(name)
        case [str(body), int() | str() as given, *others] if str(given) in set("0123456789"):
            default = others[0] if others and isinstance(others[0], str) else None
            return with_arguments(int(given), body, default).definition(name)
    return None


def _yaml(text: str) -> object:
    import yaml

    # The base loader builds nothing but strings, lists and tables, whatever the tags say.
    try:
        return list(yaml.load_all(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _python(text: str) -> object:
    """The values that are assigned, as far as they are written out."""
    variables: dict[str, object] = {}

    def value_of(node: ast.AST | None) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return variables.get(name)
            case ast.List(entries) | ast.Tuple(entries):
                return [value_of(entry) for entry in entries]
            case ast.Dict(keys, values):
                return {str(value_of(k)): value_of(v) for k, v in zip(keys, values, strict=True)}
            case ast.Call(keywords=keywords, args=arguments):
                named = {str(keyword.arg): value_of(keyword.value) for keyword in keywords}
                return [named, *map(value_of, arguments)]
            case ast.BinOp(left, _, right):
                return [value_of(left), value_of(right)]
        return None

    def path_of(node: ast.AST) -> str:
        if isinstance(node, ast.Subscript):
            return f"{path_of(node.value)}.{value_of(node.slice)}"
        return node.id if isinstance(node, ast.Name) else ""

    with warnings.catch_warnings(action="ignore"):  # of escapes such as "\mathbf"
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            variables[path_of(node.targets[0])] = value_of(node.value)
    return variables


@cache
def _javascript_parser() -> tree_sitter.Parser:
    import tree_sitter
    import tree_sitter_javascript

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))


class _Script:
    """The objects that a script writes out, each under the name that it is assigned to."""

    def __init__(self) -> None:
        self.variables: dict[str, object] = {}

    def value_of(self, node: tree_sitter.Node | None) -> object:
        if node is None:
            return None
        parts = [part for part in node.named_children if part.type != "comment"]
        match node.type:
            case "string" | "template_string":
                return "".join(_unescaped(part) for part in parts)
            case "number" | "property_identifier":
                return _spelling(node)
            case "identifier":
                return self.variables.get(_spelling(node))
            case "object":
                return dict(self._entries(parts))
            case "variable_declarator" | "assignment_expression" if len(parts) == 2:
                name = re.sub(r"""\[['"]|['"]\]""", ".", _spelling(parts[0])).rstrip(".")
                self.variables[name] = self.value_of(parts[1])
                return {name: self.variables[name]}
            case "call_expression" if _spelling(parts[0]) == "String.raw":
                return _spelling(parts[-1])[1:-1]
        return [self.value_of(part) for part in parts]

    def _entries(self, parts: list[tree_sitter.Node]) -> Iterator[tuple[str, object]]:
        for part in parts:
            if part.type == "pair":
                key, value = map(part.child_by_field_name, ("key", "value"))
                yield str(self.value_of(key)), self.value_of(value)
            else:
                yield _spelling(part), self.variables.get(_spelling(part))


def _spelling(node: tree_sitter.Node) -> str:
    return (node.text or b"").decode()


def _unescaped(part: tree_sitter.Node) -> str:
    text = _spelling(part)
    if part.type != "escape_sequence":
        return text
    if re.fullmatch(r"\\[ux]\{?[\da-fA-F]+\}?", text):
        return chr(int(text[2:].strip("{}"), 16))
    return " " if text[1] in "bfnrtv\n" else text[1:]


def _javascript(text: str) -> object:
    if not (re.search("[mM]acros|physics", text) or DEFINES.search(text)):
        return None
    return _Script().value_of(_javascript_parser().parse(text.encode()).root_node)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.scripts: list[object] = []
        self.words: list[str] = []
        self._language = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_formula = "math/tex" in (dict(attrs).get("type") or "")
        if tag in ("script", "style", "pre", "code") and not is_formula:
            self._language = tag

    def handle_endtag(self, tag: str) -> None:
        self._language = "" if tag == self._language else self._language

    def handle_data(self, data: str) -> None:
        if self._language == "script":
            self.scripts.append(_javascript(data))
        elif not self._language:
            self.words.append(data)


def _html(text: str) -> object:
    page = _Page()
    # A template's tags are no part of the page.
    page.feed(re.sub(r"\{%.{0,200}?%\}", "", text))
    page.close()
    return {"<html>": [page.scripts, "".join(page.words)]}


LANGUAGES: dict[str, Callable[[str], object]] = {
    ".toml": tomllib.loads,
    ".py": _python,
    **dict.fromkeys((".yml", ".yaml"), _yaml),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"), _javascript),
    ".json": lambda text: _javascript(f"({text})"),
    **dict.fromkeys((".html", ".htm", ".liquid", ".njk", ".ejs", ".hbs", ".vue", ".astro"), _html),
}
