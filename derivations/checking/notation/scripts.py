"""Names with their scripts: which are labels, indices, powers or transposes."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import ACCENTS
from derivations.checking.latex.layout import CONSTANT
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import (
    EMPTY,
    Node,
    concatenate,
    spell,
    unbraced,
)
from derivations.checking.notation import (
    derivatives,
    operators,
    probability,
    syntax,
)
from derivations.checking.notation.arrays import SQUARED
from derivations.checking.notation.syntax import unread
from derivations.checking.terms.names import is_bold, is_capital, letter, plain
from derivations.checking.terms.trees import (
    ONE,
    ZERO,
    kinds,
    multiplied,
    names,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_TRANSPOSES = (
    r"\top",
    r"\mathrm{T}",
    r"\mathbf{T}",
    r"\mathrm{t}",
    r"\mathbf{t}",
    r"\boldsymbol{\top}",
)
_DECORATIONS = ("*", "+", "-", r"\circ", r"\dagger", r"\perp", r"\bullet")
_NO_VALUES = frozenset([r"\dots", r"\partial", r"\nabla", r"\top", r"\int", r"\lim", "|"])
_NO_VALUES |= {
    r"\mathrm{plim}",
    r"\mathrm{d}",
    r"\sum",
    r"\prod",
    r"\bigcup",
    r"\bigcap",
    r"\neg",
    r"\#",
    *syntax.EXTREMA,
}
# Letters that index a sequence or a process wherever something runs over them.
_STEPS = ("m", "n", "s", "t")
# With `^T` this often, it is a transpose even where T is a number too.
_A_HABIT = 3
# A superscript such as `old` or `MAP`. The `ikx` of a phase is no word.
_WORD = re.compile("old|new|[A-Z]{3,}|[b-z][a-z]*[aeiou][a-z]+[b-wz]")
_ARM = re.compile("[01](?:,?[01])*")
_ENTRY = re.compile("[ijk],?[ijk]")


def named(resolver: Resolver, node: Node, stem: str, lower: Node, upper: Node) -> Node:
    if stem == r"\%":
        return node.become("number", "0.01")
    if stem in _NO_VALUES:
        raise unread(node)
    if upper.text == "'" and _prime_transposes(resolver, stem):
        return node.become("transpose", "", name_term(resolver, node, stem, lower, EMPTY))
    if stem in ("C", r"\mathrm{C}") and (count := _combinations(resolver, node, lower, upper)):
        return count
    if _counts_copies(resolver, stem, upper):
        upper = upper.become("group", "(", upper)
    if label := _label_in(resolver, upper):
        return raised(resolver, node, name_term(resolver, node, stem, lower, label[0]), label[1])
    is_exponential = stem in ("e", r"\mathrm{e}") and upper.text == "(" and upper[0].children
    is_arm = stem in resolver.vocabulary.with_arms and _ARM.fullmatch(spell(upper))
    if is_arm or (not is_exponential and is_decoration(resolver, upper)):
        return name_term(resolver, node, stem, lower, upper)
    base = name_term(resolver, node, stem, lower, EMPTY)
    if spell(upper) == "-1" and _ENTRY.fullmatch(spell(lower)) and is_capital(stem):
        raise LatexError(
            "this may be an entry of an inverse, or the inverse of an entry", node.start
        )
    is_euler = base.kind == "constant" or (base.kind == "symbol" and upper.kind != "number")
    is_raised = upper.text == "t" or not (upper == EMPTY or _is_transpose(resolver, upper))
    if base.text == "e" and is_euler and is_raised:
        return node.become("call", "exp", resolver.term(upper))
    return raised(resolver, node, base, upper)


def _combinations(resolver: Resolver, node: Node, lower: Node, upper: Node) -> Node | None:
    """`Cₙᵏ` counts subsets, unless the exponent is one that a constant or a matrix has."""
    parts = [part for script in (lower, upper) for part in script.walk()]
    is_counted = all(
        part.kind in ("sum", "term", "run", "number")
        or (part.text.isalpha() and len(part.text) == 1)
        for part in parts
    )
    if not is_counted or upper.text in ("T", "t", "c", "C") or spell(upper).startswith("-"):
        return None
    if lower.kind == upper.kind == "number":
        is_usual = float(lower.text) > float(upper.text)
    else:
        is_usual = lower.kind != "number" and upper.text != "2" and not upper.text.isupper()
    if is_usual == resolver.prefers("`C` with two scripts is read the other way"):
        return None
    return node.become("call", r"\binom", resolver.term(lower), resolver.term(upper))


def _prime_transposes(resolver: Resolver, stem: str) -> bool:
    known = resolver.vocabulary
    is_matrix = known.primed_squares and is_bold(stem) and is_capital(stem)
    return bool(is_matrix) or (known.primes_transpose and stem not in known.indices)


def _counts_copies(resolver: Resolver, stem: str, upper: Node) -> bool:
    """Whether `𝐱^i` or `θ^{t+1}` is written for `𝐱^{(i)}` or `θ^{(t+1)}`."""
    index = upper[0][0] if upper.kind == "sum" and upper[0].text == "+" else upper
    if index.text in resolver.vocabulary.layers:
        return stem != "e"
    if not (index.kind == "name" and index.text.isalpha() and index.text.islower()):
        return False
    if _is_transpose(resolver, upper, stem):
        return False
    return stem in resolver.vocabulary.iterated or (is_bold(stem) and not is_capital(stem))


def _label_in(resolver: Resolver, upper: Node) -> tuple[Node, Node] | None:
    """`^{(i)T}`, `^{*2}` and `^{(i)^T}` are a label and then a power."""
    if upper.kind == "script" and upper[1] == EMPTY:
        label, power = upper[0], upper[2]
    elif upper.kind == "run" and len(upper.children) == 2:
        label, power = upper.children
    else:
        return None
    is_power = (
        _is_transpose(resolver, power)
        or power.text == "T"
        or (power.text == "'" and resolver.vocabulary.primes_transpose)
        or (power.text == "2" and upper.kind == "run")
    )
    is_label = (
        label[0].kind != "sum" or power.text != "2"
        if syntax.is_label(label)
        else is_decoration(resolver, label)
    )
    return (label, power) if is_power and is_label else None


def is_decoration(resolver: Resolver, upper: Node) -> bool:
    """Whether a superscript is part of a name."""
    if upper.kind == "group" and upper.text == "[":
        return True
    if upper.kind == "group" and upper.text == "(":
        return upper[0].kind in ("name", "number") or not resolver.prefers("`^{(…)}` is a power")
    if upper.kind == "run":
        return (
            upper[0].text in (r"\setminus", r"\odot") or _WORD.fullmatch(spell(upper)) is not None
        )
    is_word = len(plain(upper.text)) > 1 and upper.text.startswith(r"\mathrm")
    marked = upper.text in _DECORATIONS or upper.text.startswith("'") or is_word
    return upper.kind == "words" or (upper.kind == "name" and marked)


def name_term(resolver: Resolver, node: Node, stem: str, lower: Node, upper: Node) -> Node:
    if lower == EMPTY and upper == EMPTY and (constant := _constant(resolver, stem)):
        return node.become("constant", constant)
    is_size = lower.kind in ("name", "sum", "script") or (
        lower.kind == "run" and len(set(lower.children)) > 1
    )
    is_indexed = stem in resolver.vocabulary.sequences and lower.text in resolver.vocabulary.indices
    is_indexed = is_indexed or (stem == "I" and stem in resolver.vocabulary.totals)
    is_indexed = is_indexed or (
        lower.kind == "run" and lower[-1].text in (*resolver.bound, "j", "k")
    )
    if plain(stem) == "I" and is_size and upper == EMPTY and not is_indexed:
        return node.become("identity", "", resolver.term(lower))
    if stem in (r"\mathbf{0}", r"\mathbf{1}", r"\mathbb{1}") or (stem, lower) == (
        r"\mathbf{O}",
        EMPTY,
    ):
        return _filled(resolver, node, plain(stem), lower)
    if stem == r"\delta" and upper == EMPTY and (pair := _kronecker(resolver, lower)):
        return node.become("call", "delta", *pair)
    label, indices = _indices(resolver, stem, lower)
    mark = spell(upper)
    if syntax.is_label(upper) and _is_counted(resolver, upper[0]):
        mark = spell(upper.become("group", upper.text, Node("name", r"\circ")))
        indices = [resolver.term(upper[0]), *indices]
    text = stem + (f"_{{{label}}}" if label else "")
    text += mark if mark.startswith("'") else f"^{{{mark}}}" if mark else ""
    return node.become("element" if indices else "symbol", text, *indices)


def _is_counted(resolver: Resolver, label: Node) -> bool:
    """Whether the label of `x^{(i)}` or `x^{(t+1)}` is an index."""
    letters = {name.rstrip("'") for name in syntax.letters_of(label)}
    is_known = not letters.isdisjoint(resolver.vocabulary.indices) or not letters.isdisjoint(
        resolver.bound
    )
    return is_known and (syntax.is_letter(label) or (label.kind == "sum" and label[0].text == "+"))


def _kronecker(resolver: Resolver, lower: Node) -> list[Node]:
    parts = [own for own in lower.children if own.kind != "operator"]
    if lower.kind not in ("run", "list") or len(parts) != 2:
        return []
    if resolver.vocabulary.has_own_delta or resolver.prefers("δ is not Kronecker's"):
        return []
    return [resolver.term(part) for part in parts]


def _constant(resolver: Resolver, name: str) -> str | None:
    if name in resolver.bound or name in resolver.vocabulary.introduced:
        return None
    if name == "e" and resolver.vocabulary.has_own_e:
        return "e" if resolver.prefers("e is Euler's number") else None
    if name == "i":
        is_index = "i" in resolver.context.indices
        if is_index or not resolver.context.has_phase:
            return "i" if not is_index and resolver.prefers("i is the imaginary unit") else None
        return None if resolver.prefers("i is a real number") else "i"
    fixed = {CONSTANT: "const", r"\infty": "oo", r"\pi": "pi", r"\mathrm{i}": "i"}
    return "e" if name in ("e", r"\mathrm{e}") else fixed.get(name)


def _indices(resolver: Resolver, stem: str, lower: Node) -> tuple[str, list[Node]]:
    """Split a subscript into a label, which belongs to the name, and indices."""
    known = resolver.vocabulary
    letters = [own.text for own in lower.walk() if own.kind == "name" and own.text.isalpha()]
    is_bound = any(
        own in resolver.bound and (own in known.indices or own in _STEPS) for own in letters
    )
    is_bound = is_bound or _ENTRY.fullmatch(spell(lower)) is not None
    if lower == EMPTY or not (is_bound or stem in known.sequences):
        return spell(lower), []
    if lower.kind == "number":
        is_pair = len(lower.text) == 2 and lower.text[0] == "0"
        if len(lower.text) == 1 or not (is_pair or (stem, len(lower.text)) in known.arities):
            is_index = lower.text != "0" or known.counts_from_zero(stem, 0, 1)
            return ("", [lower]) if is_index and (stem, 1) in known.arities else (lower.text, [])
        lower = lower.become("run", "", *(lower.become("number", digit) for digit in lower.text))
    # The w of `φ_{k,w_n}` is a sequence of indices.
    members = {part[0].text for part in lower.walk() if part.kind == "script"} & known.sequences
    is_known = all(own in known.indices or own in known.counts or own in members for own in letters)
    if not (is_bound or is_known):
        return spell(lower), []
    parts = lower.children if lower.kind in ("run", "list") else (lower,)
    if lower.kind == "list" and any(own.text != "," for own in parts[1::2]):
        return spell(lower), []
    labels, indices = [], []
    places = [part for part in parts if part.kind != "operator" or part.text == r"\cdot"]
    for at, part in enumerate(places):
        is_index = part.text.isalpha() or part.kind in ("sum", "script", "run", "group")
        if part.text == "0":
            is_index = known.counts_from_zero(stem, at, len(places))
        elif part.kind == "number":
            is_index = (stem, len(places)) in known.arities or places[0].text == "0"
        labels.append(r"\circ" if is_index else spell(part))
        indices += [resolver.term(part)] if is_index else []
    if lower.text == "(" and indices:
        return r"(\circ)", indices  # The order statistic x₍ᵢ₎ is not xᵢ.
    return "" if len(indices) == len(labels) else concatenate(*labels), indices


def _filled(resolver: Resolver, node: Node, digit: str, lower: Node) -> Node:
    if digit != "1":
        return node.become("number", "0")
    parts = lower.children if lower.kind in ("run", "list") else (lower,)
    sizes = [resolver.term(part) for part in parts if part.kind not in ("operator", "empty")]
    if len(sizes) > 2 or (lower.kind == "list" and lower[1].text != ","):
        raise unread(node)
    return node.become("ones", "", *sizes)


def _is_transpose(resolver: Resolver, upper: Node, *letters: str) -> bool:
    """`letters` are those of what is raised."""
    if upper.kind != "name":
        return False
    known = resolver.vocabulary
    if upper.text == "t":
        if known.has_power_of_t or "t" in resolver.bound:
            return False
        is_array = any(is_bold(name) or is_capital(name) for name in letters)
        return known.lower_t_squares >= (1 if is_array else _A_HABIT)
    is_number = any("T" in own for own in (known.counts, known.alone, known.named))
    if upper.text == "T" and is_number:
        return (known.has_squared_t or known.raised_to_t >= _A_HABIT) != resolver.prefers(
            "`^T` is read the other way"
        )
    return upper.text in (*_TRANSPOSES, "T")


def raised(resolver: Resolver, node: Node, base: Node, upper: Node) -> Node:
    if upper == EMPTY:
        return base
    letters = [r"\mathbf{1}"] if base.kind == "ones" else names(base)
    if (upper.text == "T" and any(map(is_bold, letters))) or _is_transpose(
        resolver, upper, *letters
    ):
        return node.become("transpose", "", base)
    if upper.kind == "sum" and len(upper.children) == 1 and _is_transpose(resolver, upper[0][0]):
        inverse = node.become("sum", "", upper[0].become("term", "-", ONE))
        return node.become("power", "", node.become("transpose", "", base), inverse)
    if upper.text == "2" and upper.kind == "number" and resolver.is_whole_vector(base):
        if (letter(base.text) == r"\sigma") != resolver.prefers(
            "a vector's square is read the other way"
        ):
            return node.become("function", SQUARED, base)
        return node.become("power", "", base.become("norm", "", base), upper)
    if upper.text == r"\circ" and base.kind == "number":
        return node.become(
            "quotient", "", multiplied([base, Node("constant", "pi")]), Node("number", "180")
        )
    if upper.text == "'" and (
        resolver.vocabulary.primes_transpose
        or any(map(partial(_prime_transposes, resolver), letters))
    ):
        return node.become("transpose", "", base)
    if upper.text.startswith("'") and (found := derivatives.primed(base, upper)):
        return node.become(found.kind, found.text, *found.children)
    is_excess = base.kind == "sum" and any(part.text == "-" for part in base.children)
    if upper.text == "+" and is_excess and "transpose" not in kinds(base):
        return node.become("call", "max", base, ZERO)
    if upper.kind == "name" and is_decoration(resolver, upper):
        return node.become("function", rf"(\cdot)^{{{upper.text}}}", base)
    return Node("power", "", (base, resolver.term(upper)), min(base.start, node.start), node.end)


def scripted(resolver: Resolver, node: Node) -> Node:
    base, lower, upper = node.children
    if lower == EMPTY:
        return raised(resolver, node, resolver.atom(base), upper)
    base = unbraced(base)
    if base.kind == "number" and base.text in ("0", "1"):
        return raised(resolver, node, _filled(resolver, node, base.text, lower), upper)
    if base.kind == "number" and lower.text == "2" and set(base.text) <= {"0", "1"}:
        return raised(resolver, node, node.become("number", str(int(base.text[:999], 2))), upper)
    if base.text in ACCENTS and base.kind == "command":
        name = spell(node.become("script", "", base, lower, EMPTY))  # As in `\hat{SE}_0`.
        if set(syntax.letters_of(node)).isdisjoint(resolver.bound):
            return raised(resolver, node, node.become("symbol", name), upper)
    if base.kind != "group":
        raise unread(node)
    has_ends = base.text == "[" or (base.text == "(" and (lower == ZERO or upper.text == r"\infty"))
    if has_ends and upper != EMPTY and not _is_transpose(resolver, upper):
        return operators.evaluated(resolver, resolver.term(base[0]), node)
    if base.text == r"\langle" and len(syntax.split_at(syntax.parts_of(base[0]), ",")) == 1:
        average = probability.moment(resolver, "E", syntax.parts_of(base[0]), lower)
        return raised(resolver, node, average, upper)
    if base.text == r"\langle":
        factors = map(resolver.term, base[0].children[::2])
        name = rf"\langle\cdot,\cdot\rangle_{{{spell(lower)}}}"
        return raised(resolver, node, node.become("function", name, *factors), upper)
    if base.text == r"\|":
        return raised(resolver, node, _norm(resolver, node, resolver.term(base[0])), upper)
    if lower.text == "+":
        return raised(
            resolver, node, node.become("call", "max", resolver.term(base[0]), ZERO), upper
        )
    if base.text not in "([":
        raise unread(node)
    return entry(resolver, node, resolver.term(base[0]))


def _norm(resolver: Resolver, script: Node, vector: Node) -> Node:
    stem = syntax.use_key(script[1]) or ""
    is_matrix = is_capital(stem) and plain(stem) != "F" and not stem.startswith(r"\mathcal")
    if is_matrix and resolver.prefers("the subscript of a norm is its weight"):
        form = [script.become("transpose", "", vector), resolver.term(script[1]), vector]
        half = Node("quotient", "", (ONE, Node("number", "2")))
        return script.become("power", "", multiplied(form), half)
    return script.become("norm", plain(spell(script[1])), vector)


def entry(resolver: Resolver, script: Node, array: Node) -> Node:
    """The entry that a subscript picks, raised to the superscript."""
    _, lower, upper = script.children
    if syntax.is_comparison(lower):
        return operators.evaluated(resolver, array, script)
    written = lower.children if lower.kind in ("run", "list") else (lower,)
    places = [resolver.term(place) for place in written if place.kind != "operator"]
    if lower.kind == "number" and len(lower.text) == 2:
        places = [lower.become("number", digit) for digit in lower.text]
    if len(places) > 2:
        return raised(
            resolver, script, script.become("function", r"[\cdot]", array, *places), upper
        )
    return raised(resolver, script, script.become("entry", "", array, *places), upper)
