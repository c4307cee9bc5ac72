"""When a name before brackets is a function, and how far a function without brackets reaches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import GREEK
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.notation import (
    binders,
    densities,
    derivatives,
    dots,
    functions,
    probability,
    scripts,
    syntax,
)
from derivations.checking.notation.syntax import Found, big_operator, brackets, split_name, use_key
from derivations.checking.terms.names import KL, function_name, is_bold, is_capital, letter, plain
from derivations.checking.terms.trees import (
    MINUS_ONE,
    MOMENTS,
    NAMED,
    NAMES_OF_VALUES,
    call,
    factors_of,
    rebuilt,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

EXTREMUM = re.compile(r"\\mathrm\{(?:arg ?(?:min|max)?|min|max|sup|inf)\}")
ORDER_IN_PROBABILITY = re.compile(r"(?:\\math\w+\{)?[oO]\}?_\{(?:\\math\w+\{)?[pP]\}")
_USUAL_FUNCTIONS = ("f", "g", "h", "p", "q", "F", "G", r"\phi", r"\varphi", r"\Phi", r"\Gamma")
_FUNCTIONS_UNLESS_ALONE = ("E", "O", "o", r"\psi", r"\sigma")
_UPRIGHT_NUMBERS = (r"\mathrm{e}", r"\mathrm{i}")
_DIVERGENCE = re.compile(r"KL|(?:D|KL)_KL|D_kl")
_ORDERS = {"O": "O", r"\mathcal{O}": "O", r"\mathrm{O}": "O", "o": "o", r"\mathrm{o}": "o"}


def applied(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    parts = split_name(items[0])
    if parts is None or len(items) < 2:
        return None
    stem, lower, upper = parts
    if found := _increment(resolver, items):
        return found
    known = functions.spelt(plain(stem)) if stem.startswith(r"\mathrm") else None
    if known and not known.needs_brackets:
        return _elementary(resolver, items, known.name, lower, upper)
    is_upright = stem.startswith((r"\mathrm", r"\mathbb", r"\mathcal"))
    is_upright &= stem not in _UPRIGHT_NUMBERS
    spaced = items[1].text == r"\," and items[1].kind == "operator"
    after = items[2:] if spaced else items[1:]
    group = brackets(after[0])
    if name := _moment_name(resolver, items[0], group):
        return _moment(resolver, name, items[0], after)
    if group is after[0] and group and _is_subscripted(stem, group) and upper == EMPTY:
        matrix = resolver.term(items[0])
        return spanning("entry", "", matrix, *map(resolver.term, group[0].children[::2])), after[1:]
    entry = after[0] if after[0].kind == "script" and after[0][1] != EMPTY else EMPTY
    if (
        entry != EMPTY
        and brackets(entry[0])
        and (is_upright or use_key(items[0]) in resolver.vocabulary.applied)
    ):
        function, _ = resolver.factor([items[0], entry[0]])
        if function.kind in ("function", "call"):
            return scripts.entry(resolver, entry, function), after[1:]
    if group is None or not _is_function(resolver, items[0], stem, group, is_upright, spaced):
        return None
    term = _application(resolver, items[0], parts, group, is_upright)
    term = Node(term.kind, term.text, term.children, items[0].start, group.end)
    if after[0].kind == "script":
        term = scripts.raised(resolver, after[0], term, after[0][2])
    return term, after[1:]


def _is_subscripted(stem: str, group: Node) -> bool:
    """`A[1, 2]` and `A[i, j]` are entries, as in a program."""
    places = syntax.parts_of(group[0])
    is_pair = group.text == "[" and [own.text for own in places[1::2]] == [","]
    is_matrix = len(plain(stem)) == 1 and plain(stem) not in "CEHILPUV" and is_capital(stem)
    return is_pair and is_matrix and all(own.text in set("ijk123456789") for own in places[::2])


def _increment(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    """`Δx` is one name, unless Δ is a quantity. So is a `dx` that no integral takes."""
    sign = items[0].text
    is_sign = sign == r"\mathrm{d}" or (
        sign == r"\Delta" and sign not in resolver.vocabulary.values
    )
    if not is_sign or split_name(items[1]) is None:
        return None
    term, rest = resolver.factor(items[1:])
    name = term[0] if term.kind in ("power", "transpose") else term
    if name.kind not in NAMED or (resolver.integrals and sign != r"\Delta"):
        return None
    renamed = Node(name.kind, f"{sign} {name.text}", name.children, items[0].start, name.end)
    return renamed if name is term else rebuilt(term, [renamed, *term.children[1:]]), rest


def _moment_name(resolver: Resolver, head: Node, group: Node | None) -> str | None:
    """Whether a name is E, Var or Cov here, and not a function or a factor of that spelling."""
    known, key = resolver.vocabulary, use_key(head)
    stem, _, upper = split_name(head) or ("", EMPTY, EMPTY)
    inside = syntax.parts_of(group[0]) if group else ()
    count = len(syntax.split_at(syntax.split_at(inside, ("|",))[0], (",",)))
    function = functions.spelt(plain(stem), count)
    if key == "D" and known.plain_variances.get(key) and upper == EMPTY and count == 1:
        is_factor = key in known.alone or "E" not in map(plain, known.before_brackets)
        is_matrix = is_factor and (known.transposes or known.primed_squares)
        is_own = is_matrix or key in known.values | known.named | known.true_functions
        return "Var" if not is_own and (group or _has_plain_mean(resolver)) else None
    if function is None or function.name not in MOMENTS or stem.startswith(r"\mathcal"):
        return None
    if upper != EMPTY and (upper.kind != "number" or group is None):
        return None
    is_square = group is not None and group.text == "["
    is_word = stem.startswith(r"\mathbb") or len(plain(stem)) > 1
    if key in known.true_functions and not is_square and not is_word:
        return None
    if stem.startswith((r"\mathrm", r"\mathbb{")):
        return function.name if group or stem != r"\mathrm{V}" else None
    if key == "V" and group and known.plain_variances.get(key) and key not in known.alone:
        return function.name
    if function.name != "E" or key in known.values:
        return function.name if is_square and function.name == "E" else None
    if stem != "E":
        return "E" if is_square or (group and key not in known.alone) else None
    return "E" if group or key in known.before_brackets or _has_plain_mean(resolver) else None


def _has_plain_mean(resolver: Resolver) -> bool:
    known = resolver.vocabulary
    has_matrices = known.transposes or known.primed_squares
    return "E" in known.applied or (known.has_bare_mean and not has_matrices)


def _moment(resolver: Resolver, name: str, head: Node, after: Sequence[Node]) -> Found | None:
    _, lower, upper = split_name(head) or ("", EMPTY, EMPTY)
    if after[0].kind == "operator":
        return None
    group, power = brackets(after[0]), syntax.scripts_of(after[0])[1]
    end = next((at for at in range(1, len(after)) if _ends_average(after[at])), len(after))
    if group and not _covers_more(resolver, name, after[:end], group, power):
        term = probability.moment(resolver, name, syntax.parts_of(group[0]), lower)
        term = scripts.raised(
            resolver, head, Node(term.kind, term.text, term.children, head.start, group.end), upper
        )
        return scripts.raised(resolver, after[0], term, power), after[1:]
    body, rest = resolver.factor(after)
    if (
        len(after) - len(rest) < end
        and (name == "E" or group)
        and not resolver.prefers("E covers one factor only")
    ):
        body, rest = resolver.product(after[:end]), after[end:]
    return probability.labelled(resolver, name, [body], lower), rest


def _covers_more(
    resolver: Resolver, name: str, items: Sequence[Node], group: Node, power: Node
) -> bool:
    """In `E(X − μ)²` and `E(X − μ)(Y − ν)` the brackets are the body's own."""
    if name != "E" or group.text != "(":
        return False
    if group[0].kind == "run" and power != EMPTY:
        return resolver.prefers("E covers the power of its brackets")
    if group[0].kind != "sum":
        return False
    is_followed = len(items) > 1 and (brackets(items[1]) or EMPTY).text == "("
    return (power != EMPTY or is_followed) and not resolver.prefers("E covers its brackets only")


def _ends_average(item: Node) -> bool:
    is_another = plain((split_name(item) or [""])[0]) in ("E", "Var", "Cov")
    return is_another or (item.kind == "operator" and item.text != r"\,") or item.text == "|"


def _is_function(
    resolver: Resolver, head: Node, stem: str, group: Node, is_upright: bool, spaced: bool
) -> bool:
    known, key, inside = resolver.vocabulary, use_key(head), group[0]
    if inside.kind == "list":
        return group.text != "[" or is_upright or key not in known.alone
    is_transposed = plain(syntax.scripts_of(head)[1].text) in ("T", r"\top")
    if is_transposed and split_name(inside) is None and stem not in _USUAL_FUNCTIONS:
        return key in known.applied and resolver.prefers(f"`{key}(…)` is a function")
    unsigned = inside[0][0] if inside.kind == "sum" and len(inside.children) == 1 else inside
    is_variance = stem == r"\sigma" and syntax.scripts_of(head)[1].text == "2"
    if is_variance and split_name(inside) is None:
        return key in known.applied and resolver.prefers(f"`{key}(…)` is a function")
    if stem == r"\sigma" and unsigned.kind == "run" and not spaced:
        return True  # Nobody brackets a product to multiply by it.
    law, *applied_to = syntax.items_of(inside)
    is_of_density = syntax.base_of(law) in syntax.LAWS and [own.text for own in applied_to] == ["("]
    if group.text == "[" and is_of_density and key not in known.values:
        return True  # A functional, such as the entropy H[q(z)].
    if _is_of_a_variable(resolver, head, stem) and group.text == "(":
        return True
    if key in known.maps and group.text == "(" and not is_capital(stem):
        return True
    if key not in known.alone:
        if spaced and key not in known.applied and not is_upright:
            return False
        named = is_upright or letter(stem) in (*_USUAL_FUNCTIONS, *_FUNCTIONS_UNLESS_ALONE)
        if named or key in known.applied:
            # A letter that the document also applies to one argument is no factor.
            may_multiply = inside.kind == "sum" and not is_upright and key not in known.applied
            return not (may_multiply and _multiplies(resolver, key))
        return False
    if stem in (r"\Gamma", r"\mathrm{p}") or (key in known.true_functions and inside.kind != "sum"):
        return True
    if (
        stem == r"\delta"
        and resolver.integrals
        and not binders.free_letters(inside).isdisjoint(resolver.bound)
    ):
        return not _multiplies(resolver, key)
    if "'" in syntax.scripts_of(head)[1].text and key in known.applied:
        return True
    if spaced or (key not in known.applied and not is_upright):
        return False
    is_lone = unsigned.kind == "number" or split_name(unsigned) is not None
    usual = key in known.defined_functions or letter(stem) in _USUAL_FUNCTIONS or is_upright
    if "." in unsigned.text and unsigned.kind == "number" and not usual:
        # Brackets set a decimal off from the factor before it.
        return resolver.prefers(f"`{key}(…)` is a function")
    if unsigned.text in ("0", "1") and (
        letter(stem).isupper() or stem in known.with_arms or stem in ("f", "g")
    ):
        return True  # As a product, the outcome Y(1) would be Y.
    if is_lone and (key in known.named or key not in known.introduced):
        return key in known.defined_functions or not _multiplies(resolver, key)
    if is_lone and usual:
        return key in known.defined_functions or not _multiplies(resolver, key)
    if inside.kind == "sum" and group.text == "(" and key in resolver.context.functions:
        return not _multiplies(resolver, key)
    if usual and stem not in ("p", "q") and group.text == "(" and key not in known.introduced:
        return (inside.kind != "sum") != resolver.prefers(f"`{key}(…)` is read the other way")
    if inside.kind == "run" and group.text == "(" and key not in known.introduced:
        return not _multiplies(resolver, key)
    return resolver.prefers(f"`{key}(…)` is a function")


def _is_of_a_variable(resolver: Resolver, head: Node, stem: str) -> bool:
    """`M_Y` and `F_X` are a variable's functions. Among matrices, `M_X` is a projection."""
    known, label = resolver.vocabulary, syntax.base_of(syntax.scripts_of(head)[0])
    has_matrices = known.transposes or known.primed_squares
    is_usual = stem in _USUAL_FUNCTIONS or (stem in ("M", "m", r"\psi") and not has_matrices)
    is_value = use_key(head) in known.values or stem in ("p", "q")
    return is_usual and label.isupper() and not is_value


def _multiplies(resolver: Resolver, key: str | None) -> bool:
    return key != r"\Gamma" and key != "E" and resolver.prefers(f"`{key}(…)` is a product")


def _application(
    resolver: Resolver, head: Node, parts: tuple[str, Node, Node], group: Node, is_upright: bool
) -> Node:
    stem, lower, upper = parts
    items = syntax.parts_of(group[0])
    separators = [item.text for item in items[1::2]]
    if separators == [","] and lower == EMPTY and _is_transition(resolver, stem, items):
        matrix = scripts.raised(resolver, head, head.become("symbol", stem), upper)
        return spanning("entry", "", matrix, *map(resolver.term, items[::2]))
    if separators[:1] == [r"\to"] and set(separators[1:]) <= {"|", ","} and upper == EMPTY:
        # The chance q(x → y) of a move is a function of both of its ends.
        move = function_name(use_key(head) or stem, separators)
        return spanning("function", move, *map(resolver.term, items[::2]))
    if upper != EMPTY and not scripts.is_decoration(resolver, upper) and not _is_negated(upper):
        inner = _application(resolver, head, (stem, lower, EMPTY), group, is_upright)
        return scripts.raised(resolver, head, inner, upper)
    parameter = _parameter(resolver, lower, items) or _member(resolver, head, stem, lower, items)
    if stem in ("f", r"\pi") and lower == upper == EMPTY and _is_one_law(resolver):
        stem = "p"
    is_law = plain(stem) in syntax.LAWS and not _is_own_sequence(resolver, stem, lower, separators)
    if is_law and (upper == EMPTY or scripts.is_decoration(resolver, upper)):
        law = syntax.LAWS[plain(stem)]
        # The subscript of `P_y(y ≤ c)` only repeats its variable.
        is_idle = lower == items[0] and not parameter and set(separators) & set(syntax.ORDERS)
        if lower != EMPTY and not is_idle:
            law += r"_{\circ}" if parameter else f"_{{{spell(lower)}}}"
        law += "" if upper == EMPTY else f"^{{{spell(upper)}}}"
        is_plain = upper == EMPTY or (upper.kind != "group" and "'" not in upper.text)
        if is_plain and (density := probability.density(resolver, law, items, parameter)):
            return density
    arguments = [_argument(resolver, item) for item in items[::2]]
    if upper == EMPTY and (known := _known(resolver, head, arguments, separators, is_upright)):
        return known
    if (
        upper == lower == EMPTY
        and set(separators) <= {",", "|", ";"}
        and (found := _as_in_r(resolver, head, arguments))
    ):
        return found
    primes = upper.text.count("'") if len(arguments) == 1 else 0
    if primes and stem == r"\Gamma" and lower == EMPTY:
        return derivatives.at_argument(call("gamma", *arguments), primes)
    name = scripts.name_term(resolver, head, stem, lower, EMPTY if primes else upper)
    text = name.text if name.kind in ("symbol", "element") else use_key(head) or stem
    text = re.sub(r"^\\mathrm\{(.)\}", r"\1", text)
    if set(separators) - {","}:
        text = function_name(text, [sign.replace(";", "|") for sign in separators])
    elif use_key(head) in resolver.vocabulary.alone:
        text = f"{{{text}}}"  # Not to be confused with the symbol of that name.
    indices = name.children if name.kind == "element" else ()
    if parameter and not indices:
        text, indices = text.replace(f"_{{{spell(lower)}}}", r"_{\circ}"), (parameter,)
    function = spanning("function", text, *arguments, *indices)
    if _takes_deviation(resolver, head, group, function):
        variance = spanning("power", "", function[-1], Node("number", "2"))
        return function.become("function", text, *function.children[:-1], variance)
    return derivatives.at_argument(function, primes) if primes else function


def _is_transition(resolver: Resolver, stem: str, items: Sequence[Node]) -> bool:
    """The P(x, y) of a transition matrix P is an entry, and no joint density."""
    known = resolver.vocabulary
    is_matrix = known.has_transitions and stem in ("P", "Q") and stem in known.named | known.alone
    return is_matrix and not any(is_capital(syntax.base_of(item)) for item in items[::2])


def _is_own_sequence(resolver: Resolver, stem: str, lower: Node, separators: list[str]) -> bool:
    """Once pₖ(t) has a formula, pₖ₋₁(s) is another value of that function."""
    if separators or lower == EMPTY or not all(map(str.islower, syntax.letters_of(lower))):
        return False
    return any(f"{stem}_{{{index}}}" in resolver.vocabulary.true_functions for index in "ijkmn")


def _as_in_r(resolver: Resolver, head: Node, arguments: list[Node]) -> Node | None:
    """`dbeta(x, a, b)` is a density, and `dbeta(a, b)` its law. `dnorm` takes a deviation."""
    word = plain(head.text)
    name = rf"\mathrm{{{word[1:].capitalize()}}}"
    family = densities.family_named(name) if word.startswith("d") and len(word) > 3 else None
    if family is None or len(arguments) - (count := len(family.parameters)) not in (0, 1):
        return None
    *others, spread = arguments
    is_square = any(node.kind == "power" and node[1].text == "2" for node in factors_of(spread))
    if family.name == "Normal" and is_square == resolver.prefers(f"`{word}` is read the other way"):
        spread = spanning("power", "", spread, Node("number", "2"))
    if len(arguments) > count:
        name = densities.density_function(name, count)
    return spanning("function", name, *others, spread)


def _is_one_law(resolver: Resolver) -> bool:
    return resolver.vocabulary.has_conditional_f and resolver.prefers(
        "f and π are densities of one law"
    )


def _takes_deviation(resolver: Resolver, head: Node, written: Node, function: Node) -> bool:
    """`N(μ, σ)`, in a document that never writes `N(μ, σ²)`."""
    known, spread = resolver.vocabulary, function[-1]
    if densities.count_of_covariances(function) != 1:
        return False
    is_sigma = spread.kind in NAMES_OF_VALUES and letter(spread.text) == r"\sigma"
    if is_bold(spread.text) or use_key(head) in known.defined_functions:
        return False
    if known.has_squared_spread:
        # One bare σ has lost its square, but two in one statement are meant so.
        return (
            is_sigma
            and resolver.count_of(written) > 1
            and resolver.prefers("σ is a standard deviation")
        )
    return known.spread_is_deviation or (is_sigma and not resolver.prefers("σ is a variance"))


def _is_negated(upper: Node) -> bool:
    """`f^{-1}` is an inverse, and `f^{-i}` leaves out a case."""
    is_one_term = upper.kind == "sum" and len(upper.children) == 1 and upper[0].text == "-"
    return is_one_term and (upper[0][0].text == "1" or syntax.is_letter(upper[0][0]))


def _known(
    resolver: Resolver, head: Node, arguments: list[Node], separators: list[str], is_upright: bool
) -> Node | None:
    """A function that has a meaning of its own, unless the document defines it."""
    stem, lower, _ = split_name(head) or ("", EMPTY, EMPTY)
    word = plain(stem) + (
        "" if lower == EMPTY else "_" + "".join(plain(own.text) for own in lower.walk())
    )
    if len(arguments) == 2 and (
        _DIVERGENCE.fullmatch(word) or (word, separators) == ("D", [r"\|"])
    ):
        return spanning("function", KL, *arguments)
    is_defined = use_key(head) in resolver.vocabulary.defined_functions
    if stem in _ORDERS and lower == EMPTY and not separators and not is_defined:
        return spanning("order", _ORDERS[stem], *arguments)
    if plain(stem).lower() == "diag" and set(separators) == {","}:
        arguments = [dots.column(arguments)]
    function = functions.spelt(plain(stem), len(arguments)) if set(separators) <= {","} else None
    if function is None or function.name in MOMENTS:
        return None
    if is_defined and not is_upright and plain(stem) not in (r"\Gamma", "B"):
        return None
    if lower != EMPTY and function.name == "gamma":
        return call("exp", call("logmultigamma", arguments[0], resolver.term(lower)))
    is_listed = any(argument.text == r"\dots" for argument in arguments)
    return call(function.name, *arguments) if lower == EMPTY and not is_listed else None


def _parameter(resolver: Resolver, lower: Node, items: Sequence[Node]) -> Node | None:
    """The θ of `p_θ(x)` is an argument. The x of `f_x(x)` and the X of `f_X(x)` are labels."""
    parts = split_name(lower)
    if parts is None or (lower in items and not any(own.text in syntax.ORDERS for own in items)):
        return None
    stem = letter(parts[0])
    is_greek = stem.startswith("\\") and stem.islower() and stem in GREEK
    return resolver.term(lower) if is_greek or stem in (*resolver.bound, "w") else None


def _member(
    resolver: Resolver, head: Node, stem: str, lower: Node, items: Sequence[Node]
) -> Node | None:
    """The index of `π₁(x)` or `πₖ(x)`, in a document that sums over such densities."""
    is_label = lower in items or any(map(is_capital, syntax.letters_of(lower)))
    if plain(stem) not in syntax.LAWS or lower == EMPTY or is_label:
        return None
    name = scripts.name_term(resolver, head, stem, lower, EMPTY)
    return name[0] if name.text == stem and len(name.children) == 1 else None


def _argument(resolver: Resolver, node: Node) -> Node:
    if runs := dots.collection(resolver, node):
        return runs[0] if len(runs) == 1 else spanning("function", r"\{\}", *runs)
    return symbol(node.text) if node.text == r"\dots" else resolver.term(node)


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
    ends = (at for at in range(taken, len(after)) if _ends_argument(name, after[at]))
    reach = next(ends, len(after))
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
        if name not in ("sin", "cos", "tan", "sinh", "tanh"):
            raise LatexError(f"the inverse of `{name}` was not understood", head.start)
        name, upper = "arc" + name, EMPTY
    term = Node("call", name, (argument,), head.start, argument.end)
    if lower == EMPTY and syntax.base_of(head) == r"\mathrm{log}":
        lower = _implied_base(resolver)
    if lower != EMPTY:
        term = spanning("quotient", "", term, call(name, resolver.term(lower)))
    term = scripts.raised(resolver, term, term, upper)
    return term if outer == EMPTY else scripts.raised(resolver, outer, term, outer[2]), rest


def _implied_base(resolver: Resolver) -> Node:
    known = resolver.vocabulary
    base = (
        "2" if known.may_be_base_two and resolver.prefers("`log` is to base 2") else known.log_base
    )
    return Node("number", base) if base else EMPTY


def _ends_argument(function: str, item: Node) -> bool:
    stem = (split_name(item) or [""])[0]
    if item.kind == "operator":
        return item.text != r"\,"
    known = functions.spelt(plain(stem)) if stem.startswith(r"\mathrm") else None
    is_another = known is not None and not known.needs_brackets
    if (function, stem) == ("log", r"\mathrm{exp}"):
        return False  # As in the logarithm of a density.
    return bool(big_operator(item)) or is_another or stem in (r"\int", "|")
