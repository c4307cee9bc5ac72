"""The gradient of a scalar in a vector or matrix, read off its derivative along a probe."""

from __future__ import annotations

from derivations.kernel.algebra.binders import BINDER, bind
from derivations.kernel.algebra.letters import SYMBOL_LETTER, matrix_symbol, structure_of
from derivations.kernel.algebra.ring import Atom, Scalar
from derivations.kernel.algebra.traces import TRACE
from derivations.kernel.algebra.variables import differentiate, on, opened, split
from derivations.kernel.algebra.words import Matrix, letter, product, shape_of, transpose
from derivations.kernel.claim import Unsupported
from derivations.kernel.matrices import MatrixSymbol, matrix


def probe(name: str, rows: Scalar, columns: Scalar) -> Matrix:
    """A matrix that no claim mentions, so that what holds for it holds for all."""
    return matrix_symbol(matrix(f"\0{name}", 1, 1), (rows, columns))


def gradient(value: Scalar, variable: Atom) -> Matrix:
    """In a symmetric matrix, the symmetric part of the gradient."""
    leaf, shape = variable.args[0], shape_of(variable)
    direction = probe(f"d{leaf.name}", *shape)
    is_symmetric = structure_of(variable) != "general"
    if variable.kind is not SYMBOL_LETTER or variable.args[2:] or leaf.structure == "diagonal":
        raise Unsupported("this gradient")
    step = (direction + transpose(direction)) * (value.ring.one / 2) if is_symmetric else direction
    change = differentiate(value, leaf, lambda atom: step if atom is variable else None)
    return _read_off(change, direction.leading_word[0])


def _read_off(change: Scalar, direction: Atom) -> Matrix:
    """G, from tr(Gᵀ·direction)."""
    leaf: MatrixSymbol = direction.args[0]
    result = Matrix(shape_of(direction))
    for part, coefficient in split(change, on(leaf)).items():
        atom = part.as_atom
        if atom is not None and atom.kind is BINDER:
            variables, body = opened(atom, frozenset())
            result += bind(variables, _read_off(body, direction)) * coefficient
            continue
        word = atom.args[0].leading_word if atom is not None and atom.kind is TRACE else ()
        places = [at for at, own in enumerate(word) if leaf in own.free]
        if len(places) != 1 or letter(direction) not in (
            found := letter(word[places[0]]),
            transpose(found),
        ):
            raise Unsupported("this gradient")
        rest = product(found.shape[1], map(letter, word[places[0] + 1 :] + word[: places[0]]))
        result += (transpose(rest) if found == letter(direction) else rest) * coefficient
    return result
