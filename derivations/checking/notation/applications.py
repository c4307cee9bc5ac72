"""When a name before brackets is a function, and how far a function without brackets reaches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import GREEK
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, concatenate, spanning, spell
from derivations.checking.notation.ranges import AVERAGE
from derivations.checking.notation.vocabulary import big_operator, brackets, split_name, use_key
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import ELEMENTARY, MINUS_ONE, call, names, symbol

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

Found = tuple[Node, Sequence[Node]] | None

# Functions that need no brackets.
_ELEMENTARY = {name: name for name in (*ELEMENTARY, "det", "tr")}
_ELEMENTARY |= {"ln": "log", "Tr": "tr", "trace": "tr"}
# Functions known by an upright name or a capital Greek one, and by how many arguments they take.
_KNOWN = {
    ("Var", 1): "Var",
    ("var", 1): "Var",
    ("V", 1): "Var",
    ("Cov", 1): "Var",
    ("cov", 1): "Var",
    ("Cov", 2): "Cov",
    ("cov", 2): "Cov",
    ("E", 1): "E",
    ("B", 2): "beta",
    ("Beta", 2): "beta",
    ("max", 2): "max",
    ("min", 2): "min",
    ("sgn", 1): "sign",
    (r"\Gamma", 1): "gamma",
    (r"\Gamma", 2): "uppergamma",
    (r"\gamma", 2): "lowergamma",
    (r"\psi", 1): "digamma",
    (r"\Psi", 1): "digamma",
    (r"\Phi", 1): "Phi",
} | {(name, 1): name for name in ("erf", "erfc", "sign", "vec", "diag", "logit")}
EXTREMUM = re.compile(r"\\mathrm\{(?:arg ?(?:min|max)?|min|max|sup|inf)\}")
_BARE_MOMENTS = {r"\mathbb{E}": "E", r"\mathrm{Var}": "Var"}
_LAWS = ("p", "q", "P", "Pr", r"\pi")
_USUAL_FUNCTIONS = ("f", "g", "h", "p", "q", "F", "G", r"\phi", r"\varphi", r"\Phi", r"\Gamma")


def applied(resolver: Resolver, items: Sequence[Node]) -> Found:
    parts = split_name(items[0])
    if parts is None or len(items) < 2:
        return None
    stem, lower, upper = parts
    if stem.startswith(r"\mathrm") and plain(stem) in _ELEMENTARY:
        return _elementary(resolver, items, _ELEMENTARY[plain(stem)], lower, upper)
    is_upright = stem.startswith((r"\mathrm", r"\mathbb", r"\mathcal"))
    spaced = items[1].text == r"\," and items[1].kind == "operator"
    after = items[2:] if spaced else items[1:]
    group = brackets(after[0])
    if EXTREMUM.fullmatch(stem) and (group is None or lower != EMPTY):
        # It is no factor, so nothing may be taken out of it or multiplied through.
        return spanning("function", spell(items[0]), resolver.product(after)), ()
    if group is None:
        if (
            stem in _BARE_MOMENTS
            and after
            and after[0].kind != "operator"
            and lower == upper == EMPTY
        ):
            argument, rest = resolver.factor(after)
            return call(_BARE_MOMENTS[stem], argument), rest
        return None
    if not _is_function(resolver, items[0], stem, group, is_upright, spaced):
        return None
    term = _application(resolver, items[0], parts, group, is_upright)
    term = Node(term.kind, term.text, term.children, items[0].start, group.end)
    if after[0].kind == "script":
        term = resolver.raised(after[0], term, after[0][2])
    return term, after[1:]


def _is_function(
    resolver: Resolver, head: Node, stem: str, group: Node, is_upright: bool, spaced: bool
) -> bool:
    known, key, inside = resolver.vocabulary, use_key(head), group[0]
    if inside.kind == "list":
        return group.text != "[" or is_upright or key not in known.alone
    if key not in known.alone:
        if spaced and key not in known.applied and not is_upright:
            return False
        named = is_upright or letter(stem) in (*_USUAL_FUNCTIONS, "E", r"\psi")
        if named or key in known.applied:
            # A letter that the document also applies to one argument is no factor.
            may_multiply = inside.kind == "sum" and not is_upright and key not in known.applied
            return not (may_multiply and _multiplies(resolver, key))
        return False
    if stem in (r"\Gamma", r"\mathrm{E}", r"\mathbb{E}", r"\mathrm{Var}", r"\mathrm{p}"):
        return True
    if spaced or (key not in known.applied and not is_upright):
        return False
    is_lone = inside.kind == "number" or split_name(inside) is not None
    usual = key in known.defined_functions or letter(stem) in _USUAL_FUNCTIONS or is_upright
    if is_lone and usual:
        return key in known.defined_functions or not _multiplies(resolver, key)
    if usual and stem not in ("p", "q") and group.text == "(" and key not in known.introduced:
        return (inside.kind != "sum") != resolver.prefers(f"`{key}(…)` is read the other way")
    return resolver.prefers(f"`{key}(…)` is a function")


def _multiplies(resolver: Resolver, key: str | None) -> bool:
    return key != r"\Gamma" and key != "E" and resolver.prefers(f"`{key}(…)` is a product")


def _application(
    resolver: Resolver, head: Node, parts: tuple[str, Node, Node], group: Node, is_upright: bool
) -> Node:
    stem, lower, upper = parts
    items = group[0].children if group[0].kind == "list" else (group[0],)
    separators = [item.text for item in items[1::2]]
    if upper != EMPTY and not resolver.is_decoration(upper) and resolver.term(upper) != MINUS_ONE:
        inner = _application(resolver, head, (stem, lower, EMPTY), group, is_upright)
        return resolver.raised(head, inner, upper)
    parameter = _parameter(resolver, lower, items)
    if plain(stem) in _LAWS and upper == EMPTY:
        law = "p" if plain(stem) in ("P", "Pr") else plain(stem)
        law += "" if lower == EMPTY else r"_{\circ}" if parameter else f"_{{{spell(lower)}}}"
        if density := _density(resolver, law, items, parameter):
            return density
    arguments = [_argument(resolver, item) for item in items[::2]]
    builtin = _KNOWN.get((plain(stem), len(arguments))) if set(separators) <= {","} else None
    is_own = use_key(head) in resolver.vocabulary.defined_functions and not is_upright
    if builtin and upper == EMPTY and (not is_own or plain(stem) in ("E", r"\Gamma", "B")):
        if lower == EMPTY and (is_upright or plain(stem) != "V"):
            return call(builtin, *arguments)
        if builtin == "E":
            return _average(resolver, arguments[0], lower)
        if builtin == "gamma":
            return call("exp", call("logmultigamma", arguments[0], resolver.term(lower)))
    primes = upper.text.count("'")
    name = resolver.name(head, stem, lower, EMPTY if primes and len(arguments) == 1 else upper)
    text = name.text if name.kind in ("symbol", "element") else use_key(head) or stem
    text = re.sub(r"^\\mathrm\{(.)\}", r"\1", text)
    if set(separators) - {","}:
        pattern = (part for own in separators for part in (own.replace(";", "|"), r"\cdot"))
        text = f"{{{text}}}" + "_{" + concatenate(r"\cdot", *pattern) + "}"
    elif use_key(head) in resolver.vocabulary.alone:
        text = f"{{{text}}}"  # Not to be confused with the symbol of that name.
    indices = name.children if name.kind == "element" else ()
    if parameter and not indices:
        text, indices = text.replace(f"_{{{spell(lower)}}}", r"_{\circ}"), (parameter,)
    if not (primes and len(arguments) == 1):
        return spanning("function", text, *arguments, *indices)
    variable = symbol(r"\xi'")
    term = spanning("function", text, variable, *indices)
    for _ in range(primes):
        term = spanning("derivative", "", term, variable)
    return spanning("at", "", term, variable, arguments[0])


def _parameter(resolver: Resolver, lower: Node, items: Sequence[Node]) -> Node | None:
    """The θ of `p_θ(x)` is an argument. The x of `f_x(x)` and the X of `f_X(x)` are labels."""
    parts = split_name(lower)
    if parts is None or lower in items:
        return None
    stem = letter(parts[0])
    is_greek = stem.startswith("\\") and stem.islower() and stem in GREEK
    return resolver.term(lower) if is_greek or stem in (*resolver.bound, "w") else None


def _argument(resolver: Resolver, node: Node) -> Node:
    return symbol(node.text) if node.text == r"\dots" else resolver.term(node)


def _density(
    resolver: Resolver, law: str, items: Sequence[Node], parameter: Node | None
) -> Node | None:
    """`p(x, Y = 0 | θ)`: each argument names a variable. Anything else is an unknown function."""
    parts: list[list[Node]] = [[], [spanning("variable", r"\circ", parameter)] if parameter else []]
    side, at = 0, 0
    while at < len(items):
        value = _argument(resolver, items[at])
        name = _variable_name(value)
        if at + 1 < len(items) and items[at + 1].text == "=":
            name = name if value.kind in ("symbol", "element") else None
            # Pr(X = 0) is a value of the same function as p(x).
            name = name.lower() if name and len(name) == 1 else name
            value, at = _argument(resolver, items[at + 2]), at + 2
        separator = items[at + 1].text if at + 1 < len(items) else ","
        if name is None or separator not in (",", "|", ";"):
            return None
        if value.kind == "power" and value[0].kind == "symbol" and value[1] == MINUS_ONE:
            value = value[0]
        parts[side].append(spanning("variable", name, value))
        side, at = side or separator != ",", at + 2
    return spanning("density", law, *(spanning("variables", "", *part) for part in parts))


def _variable_name(value: Node) -> str | None:
    """An estimate is a value of the variable that it estimates, and σ² names the same as σ."""
    if value.kind == "power" and not names(value[1]):
        value = value[0]
    if value.kind == "constant" and value.text == "pi":
        return r"\pi"
    if value.kind == "element":
        return f"{value.text}_{{{','.join(index.text for index in value.children)}}}"
    return re.sub(r"^\\hat\{(.*?)\}$", r"\1", value.text) if value.kind == "symbol" else None


def _elementary(
    resolver: Resolver, items: Sequence[Node], name: str, lower: Node, upper: Node
) -> Found:
    head, after = items[0], items[1:]
    after = after[1:] if after[0].text == r"\," else after
    group, outer = brackets(after[0]), EMPTY
    if group and after[0].kind == "script":
        inside = name in ("log", "det", "tr") and after[0][2].kind != "number"
        # Nobody brackets a lone letter in order to raise it to a power.
        is_lone = not inside and group[0].kind == "name"
        if is_lone or inside == resolver.prefers(
            f"the power after `{name}(…)` is read the other way"
        ):
            outer, after = after[0], [group, *after[1:]]
    argument, rest = resolver.factor(after)
    taken = len(after) - len(rest)
    reach = next((at for at in range(taken, len(after)) if _ends_argument(after[at])), len(after))
    letters = taken
    if not group and taken == 1 and after[0].kind in ("number", "name", "script"):
        while letters < reach and split_name(after[letters]):
            if letters + 1 < len(after) and brackets(after[letters + 1]):
                break
            letters += 1
    end = letters
    may_stop = letters > taken and after[0].kind != "number"
    may_go_on = reach > letters and outer == EMPTY and after[0] is not group
    if may_stop and resolver.prefers(f"`{name}` applies to one factor only"):
        end = taken
    elif may_go_on and resolver.prefers(f"`{name}` applies to the whole product after it"):
        end = reach
    if end > taken:
        argument, rest = resolver.product(after[:end]), after[end:]
    if upper != EMPTY and resolver.term(upper) == MINUS_ONE:
        if name not in ("sin", "cos", "tan"):
            raise LatexError(f"the inverse of `{name}` was not understood", head.start)
        name, upper = "arc" + name, EMPTY
    term = Node("call", name, (argument,), head.start, argument.end)
    if lower == EMPTY and _is_to_base_two(resolver, head):
        lower = Node("number", "2")
    if lower != EMPTY:
        term = spanning("quotient", "", term, call(name, resolver.term(lower)))
    term = resolver.raised(term, term, upper)
    return term if outer == EMPTY else resolver.raised(outer, term, outer[2]), rest


def _is_to_base_two(resolver: Resolver, head: Node) -> bool:
    known = resolver.vocabulary
    if (split_name(head) or [""])[0] != r"\mathrm{log}" or not (
        known.is_base_two or known.may_be_base_two
    ):
        return False
    return known.is_base_two or resolver.prefers("`log` is to base 2")


def _ends_argument(item: Node) -> bool:
    stem = (split_name(item) or [""])[0]
    if item.kind == "operator":
        return item.text != r"\,"
    return bool(big_operator(item)) or plain(stem) in _ELEMENTARY or stem in (r"\int", "|")


def averaged(resolver: Resolver, group: Node, law: Node) -> Node:
    return _average(resolver, resolver.term(group[0]), law)


def _average(resolver: Resolver, body: Node, law: Node) -> Node:
    """An expectation that names its distribution: one density is integrated against."""
    if law.kind in ("run", "list"):
        weight = resolver.term(law[-1] if law.kind == "list" else law)
        if weight.kind == "density" and len(weight[0].children) == 1:
            variable = weight[0][0][0]
            if variable.kind == "symbol":
                product = spanning("product", "", weight, body)
                return spanning("total", f"{AVERAGE} {variable.text}", product, variable)
    return spanning("call", "E", body, Node("label", spell(law)))


def listed(resolver: Resolver, group: Node) -> Node:
    """Brackets around a list: an inner product, or a row of a matrix."""
    items = group[0].children
    if all(item.text == "," for item in items[1::2]):
        if group.text == r"\langle" and len(items) == 3:
            first, second = resolver.term(items[0]), resolver.term(items[2])
            return group.become("product", "", spanning("transpose", "", first), second)
        if group.text == "[":
            return group.become(
                "block", "", group.become("row", "", *map(resolver.term, items[::2]))
            )
    raise LatexError("a set or a list is no quantity that can be checked", group.start)
