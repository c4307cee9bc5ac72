"""The terms of the ELBO and of Q: each log density, averaged over the factors."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, Expr, Sum, log

from derivations.kernel.nodes import Expectation
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.model import Statement, Variable
from derivations.models.chains import Reason
from derivations.models.schemes.scheme import Term
from derivations.models.schemes.summands import formula, over, spelt_out
from derivations.models.schemes.worksheet import Worksheet


def expected_log(
    sheet: Worksheet, statement: Statement, random: Sequence[Variable], *, is_factor: bool = False
) -> Term:
    model, names = sheet.model, [variable.leaf for variable in random]

    def expected(body: Expr) -> Expr:
        # A sum over categories stays outside: under it, one indicator meets one element.
        if isinstance(body, Sum):
            return Sum(expected(body.function), *body.limits)
        return Expectation(body) if depends(body, names) else body

    named, written, values = [], [], []
    for summand in spelt_out(model, statement, None, random):
        body = formula(model, summand, random)
        is_category = isinstance(body, Sum)
        body = (
            Sum(summand.weight * body.function, *body.limits)
            if is_category
            else summand.weight * body
        )
        written.append(over(expected(body), summand.plates))
        whole = over(expected(summand.weight * log(summand.pdf)), summand.plates)
        named.append(written[-1] if is_category else whole)
        values.append(over(sheet.averages.of(body, random), summand.plates))
    rows = sheet.rows(Add(*named), random=random)
    rows.add(Reason.DENSITIES, written)
    rows.add(Reason.INDEPENDENCE, map(sheet.averages.spelt, values))
    return Term(statement.variable, is_factor, Add(*values), rows.chain)
