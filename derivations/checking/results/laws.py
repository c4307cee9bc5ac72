"""Finding the distributions that a text states as results, and what defines their parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from derivations.checking.facts.chains import Chain, Row, applied_to, around_bar
from derivations.checking.facts.fact import Fact, indices_of
from derivations.checking.facts.instances import root
from derivations.checking.language import cues, prose
from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities
from derivations.checking.results.kernels import Kernel, kernel_before
from derivations.checking.results.model import stated_density
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import MINUS_ONE, NAMES_OF_VALUES, ONE, names, symbol

_MAX_PARAMETERS = 12
# How many displays may lie between a kernel and a density that repeats its name.
_NAMED_AGAIN = 2
_NORMAL, _GAMMA = r"\mathcal{N}", r"\mathrm{Gam}"
# The words for a parameter: its family, and its place there.
_ROLES = {
    "names-mean": (_NORMAL, 0),
    "names-variance": (_NORMAL, 1),
    "names-precision": (_NORMAL, 1),
    "names-shape": (_GAMMA, 0),
    "names-rate": (_GAMMA, 1),
}


@dataclass(frozen=True, eq=False)
class Law:
    """That `density` is `value`, as `chain` says."""

    chain: Chain
    density: Node
    value: Node
    kernel: Kernel | None
    # The definitions of names in `value` that come with it.
    parameters: tuple[Chain, ...]
    # Whether a relation of `chain` says so, and not only the words around it.
    has_step: bool = True
    # Whether even its family is only given by words such as "mean" and "variance".
    is_in_words: bool = False

    @cached_property
    def definitions(self) -> list[Fact]:
        """Each parameter by its name, though it be defined as `σ² = …` or `1/σ² = …`."""
        found = []
        for chain in self.parameters:
            name, value = chain.rows[0].term, chain.rows[1].term
            while name and value and name.kind not in NAMES_OF_VALUES:
                is_power = name.kind == "power"
                name, value = name[not is_power], root(value, name[1] if is_power else MINUS_ONE)
            if name and value:
                found.append(Fact(name, value, chain, indices_of(name)))
        return found

    def facts_in(self, reading: Reading) -> list[Fact]:
        """The definitions that were written for this law: with it, or since its kernel."""
        since = self.kernel.chain.order if self.kernel else self.chain.order
        return [fact for fact in reading.facts if fact.chain and fact.chain.order > since]


def law_of(chains: Sequence[Chain], chain: Chain) -> Law | None:
    """`p(θ | y) = …`, `θ | y ~ Gam(a, b)`, or after a kernel `Gam(θ | a, b)` or "with mean m"."""
    head = chain.rows[0].term
    if head is None or chain.continues or any(map(_is_left_blank, chain.rows)):
        return None
    sign = chain.relations[0].text if chain.relations else ""
    value = chain.rows[1].term if sign else head
    if stated := stated_density(chain):
        return _law(chains, chain, *stated, _kernel_for(chains, chain, stated[0]))
    if value is None or sign not in ("", "=", r"\sim"):
        return None
    if sign == "=" and head.kind != "function":
        return _in_words(chains, chain)
    if not _is_family(value):
        return None
    if head.kind in ("density", "function") and sign:
        kernel = _kernel_for(chains, chain, head)
        variables = Kernel(chain, head, value).variables
    else:
        kernel = kernel_before(chains, chain, 0)
        variables = [head] if sign else [value[0]] if "|" in value.text else []
        if kernel is None or (variables and kernel.variables not in ([], variables)):
            return None
        variables = variables or kernel.variables
    if len(variables) != 1 or not (kernel or head.kind == "density"):
        return None
    value = _applied(variables[0], value)
    density = head if sign and head.kind == "density" else _density(kernel, variables[0])
    law = _law(chains, chain, density, value, kernel, has_step=bool(sign))
    return law if law.parameters or (sign and head.kind not in NAMES_OF_VALUES) else None


def _is_left_blank(row: Row) -> bool:
    """`N(·, ·)` only names a family."""
    return bool(row.term and r"\cdot" in names(row.term))


def _is_family(term: Node) -> bool:
    if (term.kind, term.text) == ("call", "beta"):
        return True
    is_named = densities.family_of(term.text) or densities.family_named(term.text)
    return term.kind == "function" and bool(is_named)


def _applied(variable: Node, law: Node) -> Node:
    if law.kind == "call":
        law = law.become("function", r"\mathrm{Beta}", *law.children)
    return applied_to(variable, law) or law


def _density(kernel: Kernel | None, variable: Node) -> Node:
    """A kernel that no density heads is that of an approximation, which no model speaks of."""
    if kernel and kernel.subject and kernel.subject.kind == "density":
        return kernel.subject
    of = Node("variables", "", (Node("variable", variable.text, (variable,)),))
    return Node("density", "q", (of, Node("variables")))


def _kernel_for(chains: Sequence[Chain], chain: Chain, subject: Node) -> Kernel | None:
    kernel = kernel_before(chains, chain, _NAMED_AGAIN)
    if kernel is None or kernel.subject is None:
        return None
    # `θ | y ~ …` names no density, so it may follow a kernel of π(θ | y).
    is_unnamed = chain.relations[0].text == r"\sim" and around_bar(subject)
    is_same = is_unnamed and around_bar(kernel.subject) == around_bar(subject)
    return kernel if is_same or kernel.subject == subject else None


def _law(
    chains: Sequence[Chain],
    chain: Chain,
    density: Node,
    value: Node,
    kernel: Kernel | None,
    has_step: bool = True,
) -> Law:
    wanted = set(names(value) - names(density) - (names(kernel.value) if kernel else set()))
    parameters = []
    for later in _definitions_after(chains, chain):
        if _defined_by(later) in wanted:
            parameters.append(later)
            wanted |= names(later.rows[1].term or value) - (
                names(kernel.value) if kernel else set()
            )
    return Law(chain, density, value, kernel, tuple(parameters), has_step)


def _defined_by(chain: Chain) -> str:
    name = chain.rows[0].term
    name = name[1] if name and name.kind == "quotient" and name[0] == ONE else name
    name = name[0] if name and name.kind == "power" and not names(name[1]) else name
    is_defined = chain.relations and chain.relations[0].text in ("=", ":=") and chain.rows[1].term
    return name.text if name and is_defined and name.kind in NAMES_OF_VALUES else ""


def _definitions_after(chains: Sequence[Chain], chain: Chain) -> Iterator[Chain]:
    """Those in the rest of the sentence, or in a next one that starts like "Here"."""
    item = chain.item
    for later in chains[chain.order + 1 : chain.order + 1 + _MAX_PARAMETERS]:
        words = later.item.before
        is_new_sentence = later.item is not item and prose.ends_sentence(words)
        if is_new_sentence and not cues.opening("where", prose.sentences(words)[-1]):
            return
        if later.item.section != item.section or later.continues:
            return
        item = later.item
        if _defined_by(later):
            yield later


def _in_words(chains: Sequence[Chain], chain: Chain) -> Law | None:
    """ "… with mean m = … and variance v = …", or "… with mean and variance" and then both."""
    family = _family_in(chain.item.words("nearby")) if _defined_by(chain) else ""
    if not _defined_by(chain) or not (family or _roles_in(chain.item.before)):
        return None
    previous = chains[chain.order - 1] if chain.order else None
    kernel = (
        kernel_before(chains, chain, 0) if previous and previous.item is not chain.item else None
    )
    if kernel is None or len(kernel.variables) != 1:
        return None
    parameters = [chain, *_definitions_after(chains, chain)][:2]
    items = dict.fromkeys(own.item for own in parameters)
    roles = [role for item in items for role in _roles_in(prose.sentences(item.before)[-1])]
    if family and not roles and len(parameters) == 2:
        stated = [
            own.rows[0].term for own in parameters if _defined_by(own) not in names(kernel.value)
        ]
        arguments = [own for own in stated if own and own.kind in NAMES_OF_VALUES]
        return _named(chain, kernel, family, arguments, parameters) if arguments[1:] else None
    parameters = parameters[: len(roles)]
    families = {_ROLES[role][0] for role in roles}
    if len(families) != 1 or len({_ROLES[role] for role in roles}) != len(parameters):
        return None
    arguments = [symbol(rf"\mathrm{{unstated}}_{{{at}}}") for at in range(2)]
    for role, parameter in zip(roles, parameters, strict=False):
        name = parameter.rows[0].term
        if name is None or _defined_by(parameter) in names(kernel.value):
            return None
        # In "variance 1/v = …" and "precision v⁻¹ = …" alike, an inverse is the precision.
        if name.kind == "quotient" or (name.kind == "power" and name[1] == MINUS_ONE):
            name, role = name[name.kind == "quotient"], "names-variance"
        is_inverse = role == "names-precision"
        arguments[_ROLES[role][1]] = Node("power", "", (name, MINUS_ONE)) if is_inverse else name
    return _named(chain, kernel, min(families), arguments, parameters)


def _named(
    chain: Chain, kernel: Kernel, family: str, arguments: list[Node], parameters: list[Chain]
) -> Law:
    [variable] = kernel.variables
    value = Node("function", densities.density_function(family, 2), (variable, *arguments))
    return Law(chain, _density(kernel, variable), value, kernel, tuple(parameters), False, True)


def _family_in(words: str) -> str:
    """A beta law has one order of its parameters, so that they need no names."""
    return r"\mathrm{Beta}" if cues.find("names-beta-parameters", words) else ""


def _roles_in(words: str) -> list[str]:
    found = ((cues.find(role, words), role) for role in _ROLES)
    return [role for _, role in sorted((cue.start, role) for cue, role in found if cue)]
