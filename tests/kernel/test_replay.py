"""Each side condition of a replay: one use that meets it, and its twin that does not."""

from dataclasses import replace

import pytest

from derivations.checking.facts.instances import SYNTAX, root
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import MINUS_ONE, ONE, ZERO, added, call, symbol
from derivations.kernel.claim import Relation
from derivations.kernel.replay.check import Replay
from derivations.kernel.replay.records import Premise, Rejected, Rewriting

a, b, c, i, j, n, t, x, y, z, X, Y = map(symbol, "abcijntxyzXY")
TWO = Node("number", "2")


def node(kind, text=""):
    return lambda *children: Node(kind, text, children)


times, over, power, slope = map(node, ("product", "quotient", "power", "derivative"))
f, g, xs, ts = node("function", "f"), node("function", "g"), *(node("element", s) for s in "xt")
above = node("relation", ">")


def plus(*terms):
    return added(*(("+", term) for term in terms))


def summed(body, index=i, last=n, operator="sum"):
    return Node("ranged", operator, (body, index, ONE, last))


def total(body, variable):
    return Node("total", "S", (body, variable))


def variable(value, name=None):
    indices = "".join(f"_{{{index.text}}}" for index in value.children)
    return Node("variable", name or value.text + indices, (value,))


def p(of, *given):
    of, *given = (own if own.kind == "variable" else variable(own) for own in (of, *given))
    return Node("density", "p", (Node("variables", "", (of,)), Node("variables", "", (*given,))))


def fact(pattern, value, parameters="", **traits):
    return Premise(pattern, value, frozenset(parameters), **traits)


def name(pattern, value, parameters=""):
    return fact(pattern, value, parameters, is_abbreviation=True)


def use(premise, term, *position, members=(), varying="", relation=Relation.EQUAL, **bindings):
    replay = Replay(SYNTAX, relation, set(varying), {"X", "Y"})
    return lambda: replay.run(term, ZERO, [Rewriting(premise, 0, position, bindings, members)])


square = name(f(t), times(t, t), "t")
case = fact(X, TWO, is_case=True)
event = variable(above(X, ONE), "X>")
general = fact(summed(times(t, xs(i))), times(t, c), "t")
by_index = name(p(xs(i)), ts(i), "i")

# The use that is sound, what it leads to, and a use that is not.
USES = {
    "the pattern stands there": (use(name(a, b), f(a), 0), f(b), use(name(a, b), f(c), 0)),
    "the position exists": (use(name(a, b), f(a), 0), f(b), use(name(a, b), f(a), -1)),
    "the bindings fit": (use(square, f(a), t=a), times(a, a), use(square, f(a), t=b)),
    "only parameters are bound": (
        use(square, f(a), t=a),
        times(a, a),
        use(name(f(t), times(t, t)), f(a), t=a),
    ),
    "a bound variable may have another name": (
        use(fact(summed(xs(i)), c), summed(xs(j), j)),
        c,
        use(fact(summed(xs(i)), c), summed(xs(i), j)),
    ),
    "but not that of a free one": (
        use(fact(summed(f(i, j)), c), summed(f(z, j), z)),
        c,
        use(fact(summed(f(i, j)), c), summed(f(j, j), j)),
    ),
    "a bound sequence is renamed too": (
        use(fact(total(xs(i), x), c), total(ts(i), t)),
        c,
        use(fact(total(xs(i), x), c), total(xs(i), t)),
    ),
    "a bound element keeps its index": (
        use(fact(total(f(xs(i)), xs(i)), c), total(f(xs(i)), xs(i))),
        c,
        use(fact(total(f(xs(i)), xs(i)), c), total(f(xs(i)), xs(j))),
    ),
    "the ends of a range agree": (
        use(fact(summed(xs(i)), c), summed(xs(i))),
        c,
        use(fact(summed(xs(i)), c), summed(xs(i), last=a)),
    ),
    "a parameter is free of the pattern's variable": (
        use(general, summed(times(a, xs(i))), t=a),
        times(a, c),
        use(general, summed(times(i, xs(i))), t=i),
    ),
    "a root undoes its own power": (
        use(name(f(power(t, TWO)), t, "t"), f(a), t=root(a, TWO)),
        root(a, TWO),
        use(name(f(power(t, TWO)), t, "t"), f(a), t=root(a, MINUS_ONE)),
    ),
    "factors stand together": (
        use(fact(times(a, b), z), times(c, a, b), members=(1, 2)),
        times(c, z),
        use(fact(times(a, b), z), times(a, c, b), members=(0, 2)),
    ),
    "a term is used once": (
        use(fact(plus(a, a), z), plus(a, c, a), members=(0, 2)),
        plus(z, c),
        use(fact(plus(a, a), z), plus(a, c), members=(0, 0)),
    ),
    "terms keep their signs": (
        use(fact(plus(a, b), z), plus(b, c, a), members=(2, 0)),
        plus(z, c),
        use(fact(plus(a, b), z), added(("-", b), ("+", c), ("+", a)), members=(2, 0)),
    ),
    "a density may be given what its formula holds": (
        use(name(p(x), f(x, a)), p(x, a)),
        f(x, a),
        use(name(p(x), f(x, a)), p(x, b)),
    ),
    "but not what it is made of densities of": (
        use(name(p(x), times(p(x, a), c)), p(x, c)),
        times(p(x, a), c),
        use(name(p(x), over(times(p(x, a), p(a)), p(a, x))), p(x, a)),
    ),
    "a density keeps its conditions": (
        use(name(p(x, a), f(x)), p(x, a)),
        f(x),
        use(name(p(x, a), f(x)), p(x)),
    ),
    "a density keeps its variable": (
        use(by_index, p(xs(j)), i=j),
        ts(j),
        use(by_index, p(variable(xs(j), "y")), i=j),
    ),
    "a bound variable is not replaced": (
        use(name(n, a), summed(xs(i)), 3),
        summed(xs(i), last=a),
        use(name(i, a), summed(xs(i)), 1),
    ),
    "a fixed name is not summed over": (
        use(name(j, TWO), summed(f(i, j)), 0, 1),
        summed(f(i, TWO)),
        use(name(i, TWO), summed(f(i, j)), 0, 0),
    ),
    "a fixed name is not moved by a derivative": (
        use(name(a, TWO), slope(f(a, x), x), 0, 0),
        slope(f(TWO, x), x),
        use(name(x, TWO), slope(f(a, x), x), 0, 1),
    ),
    "nor by one in its square": (
        use(name(a, TWO), slope(f(a, x), power(x, TWO)), 0, 0),
        slope(f(TWO, x), power(x, TWO)),
        use(name(x, TWO), slope(f(a, x), power(x, TWO)), 0, 1),
    ),
    "only an abbreviation brings in a bound name": (
        use(name(a, xs(i)), summed(a), 0),
        summed(xs(i)),
        use(fact(a, xs(i)), summed(a), 0),
    ),
    "and not when it is folded": (
        use(name(plus(x, ONE), y), summed(plus(x, ONE)), 0),
        summed(y),
        use(name(plus(x, ONE), y), summed(plus(x, ONE), y), 0),
    ),
    "a case is not used under an average": (
        use(replace(case, is_case=False), call("E", X), 0),
        call("E", TWO),
        use(case, call("E", X), 0),
    ),
    "nor in an event": (use(case, f(X), 0), f(TWO), use(case, p(event), 0, 0, 0, 0)),
    "an average does not reach what is put in": (
        use(name(f(t), call("E", times(t, Y)), "t"), f(a), t=a),
        call("E", times(a, Y)),
        use(name(f(t), call("E", times(t, Y)), "t"), f(X), t=X),
    ),
}


@pytest.mark.parametrize("condition", USES)
def test_a_use_that_meets_the_condition_is_carried_out(condition):
    sound, expected, _ = USES[condition]
    assert sound().sides == (expected, ZERO)


@pytest.mark.parametrize("condition", USES)
def test_its_twin_is_rejected(condition):
    with pytest.raises(Rejected):
        USES[condition][2]()


density, log_density = p(x, a), call("log", p(x, a))
term = p(xs(i), ts(i))
LIKE, BUT_CONSTANT = Relation.PROPORTIONAL, Relation.UP_TO_CONSTANT


def loosely(side, relation, varying="x", pattern=density, free_of="x"):
    def way_to(part):
        ways = ((at, way_to(child)) for at, child in enumerate(part.children))
        return () if part == pattern else next(((at, *w) for at, w in ways if w is not None), None)

    premise = fact(pattern, g(x), is_abbreviation=True, factor_free_of=frozenset(free_of))
    return use(premise, side, *way_to(side), varying=varying, relation=relation)


FACTORS = {
    "the relation": (loosely(density, LIKE), loosely(density, Relation.EQUAL)),
    "what varies": (loosely(density, LIKE), loosely(density, LIKE, "a")),
    "a logarithm": (loosely(log_density, BUT_CONSTANT), loosely(log_density, LIKE)),
    "a sum": (loosely(plus(log_density, x), BUT_CONSTANT), loosely(plus(density, x), LIKE)),
    "a product": (
        loosely(times(b, log_density), BUT_CONSTANT),
        loosely(times(x, log_density), BUT_CONSTANT),
    ),
    "a quotient": (loosely(over(x, density), LIKE), loosely(over(b, log_density), BUT_CONSTANT)),
    "an exponent": (loosely(power(density, b), LIKE), loosely(power(density, x), LIKE)),
    "a base": (loosely(power(density, b), LIKE), loosely(power(b, density), LIKE)),
    "an exponential": (
        loosely(call("exp", log_density), LIKE),
        loosely(call("exp", density), LIKE),
    ),
    "another function": (
        loosely(call("E", log_density), BUT_CONSTANT),
        loosely(f(log_density), BUT_CONSTANT),
    ),
    "a total": (
        loosely(total(density, y), LIKE, free_of="xy"),
        loosely(total(density, a), LIKE),
    ),
    "an index of the conditions": (
        loosely(summed(term, operator="prod"), LIKE, pattern=term, free_of="xi"),
        loosely(summed(term), LIKE, pattern=term, free_of="xi"),
    ),
    "a count that varies": (
        loosely(summed(log_density), BUT_CONSTANT),
        loosely(summed(log_density, last=x), BUT_CONSTANT),
    ),
    "a product of logarithms": (
        loosely(summed(density, operator="prod"), LIKE),
        loosely(summed(log_density, operator="prod"), BUT_CONSTANT),
    ),
}


@pytest.mark.parametrize("place", FACTORS)
def test_an_unknown_factor_must_stay_a_constant(place):
    sound, unsound = FACTORS[place]
    assert g(x) in sound().sides[0].walk()
    with pytest.raises(Rejected, match="up to a factor"):
        unsound()


def test_a_range_comes_back_with_the_operators_around_it():
    premise = replace(square, conditions=(above(t, ZERO),))
    side = summed(f(i), last=f(n))
    [inside] = use(premise, side, 0, t=i)().conditions
    [at_the_end] = use(premise, side, 3, t=n)().conditions
    assert (inside.here, inside.around) == (above(i, ZERO), (side,))
    assert (at_the_end.here, at_the_end.around) == (above(n, ZERO), ())
