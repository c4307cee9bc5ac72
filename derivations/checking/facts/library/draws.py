"""The law that the text gives a variable: by a sign, by a density, or in words."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from derivations.checking.facts.chains import Chain, around_bar
from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.laws import Law, law_of
from derivations.checking.facts.library.linear import power
from derivations.checking.facts.library.sentences import (
    ANY_INDEX,
    Formula,
    NameReader,
    Sentence,
    listed,
    member_of,
    names_in,
)
from derivations.checking.facts.library.statement import Filed, Statement, withdrawn
from derivations.checking.facts.library.variables import base_name, is_noise, variable_name
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA
from derivations.checking.latex.tree import EMPTY, Node
from derivations.checking.notation import syntax
from derivations.checking.notation.shapes import is_identity
from derivations.checking.terms.names import components_name, is_capital, plain
from derivations.checking.terms.trees import (
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    factors_of,
    kinds,
    multiplied,
    names,
)

STANDARD_NORMAL = Node("function", r"\mathrm{Normal}", (ZERO, ONE))
# What a new law for a name replaces.
_OF_A_LAW = ("law", "formula", "mean", "variance", "values")
# The keywords that may name a first parameter, and a later one.
_KEYWORDS = (("n", "p", "a", r"\lambda", r"\mu", r"\alpha"), ("p", "b", r"\sigma"))


def by_sign(formula: Formula, at: int, sentence: Sentence, reader: NameReader) -> Filed:
    """`X₁, …, Xₙ ~ N(μ, σ²)` and `X | θ ~ Bin(n, θ)`."""
    chain, following, formula = formula[at], formula[at + 1 : at + 2], formula[: at + 1]
    drawn, given = reader.around_bar(chain.rows[0].side.tree)
    subjects = (listed(formula[:-1], drawn) if given else listed(formula)) or drawn
    left, law_letter = chain.rows[0].term, "p"
    if not drawn and left and left.kind == "density" and "event" not in kinds(left):
        # `p(θ) ~ Beta(a, b)` is said of θ.
        (subjects, given), law_letter = around_bar(left) or ([], []), left.text
    sign, term = chain.relations[0], chain.rows[1].term
    note, pair, is_white = sign.note, list[Node](), False
    if term is None and following and not following[0].relations:
        # In `~ \text{iid Bernoulli}(p)` the words have parted the law from its parameters.
        words = re.sub(
            r"\\\w+|[{}(]", " ", chain.item.passage.text[sign.end : following[0].rows[0].side.start]
        )
        *others, name = words.split() or [""]
        term, note = _applied(name, _in_brackets(following[0])), " ".join([note, *others])
    elif tree := chain.rows[1].side.tree:
        items = [own for own in syntax.items_of(tree) if own.text != r"\,"]
        for count in (1, 3):
            word = "".join(plain(own.text) for own in items[:count])
            if cues.alone("identical", word):
                items, note = items[count:], f"{note} {word}"
        term = _as_written(items, reader) or (term if items else None)
        word = "".join(plain(own.text) for own in items[:-1])
        is_white = bool(cues.alone("white-noise", word))
        last = reader.term(items[-1]) if items and (is_white or not word) else None
        pair += last[0].children if last and last.kind == "block" and not last.children[1:] else ()
    is_plain = not cues.find("hedge", sentence.text) and _is_exact(note)
    # In `X | a, b ~ …` the comma has parted the conditions.
    starts = [at for at, own in enumerate(formula[:-1]) if _has_bar(own) and not own.relations]
    if starts and not any(own.relations for own in formula[starts[-1] : -1]):
        head, *tail = (reader.around_bar(own.rows[0].side.tree) for own in formula[starts[-1] :])
        subjects, given = head[0], [*head[1], *(name for later, _ in tail for name in later)]
        is_plain &= all(later for later, _ in tail)
    is_plain &= not cues.opening("sometimes", chain.item.after)
    is_plain &= bool(given or not cues.find("conditioning", sentence.text))
    conditions, law = frozenset(map(variable_name, given)), law_of(term, sentence)
    if (logged := chain.head) and logged.text == "log" and law and law.family.name == "normal":
        family = next(own for own in catalogue.families() if own.name == "log-normal")
        subjects, law = [logged[0]], replace(law, family=family)
    is_iid = cues.find("identical", note)
    subjects = [(is_iid and member_of(own)) or own for own in subjects]
    for subject in (at_any_time(own) for own in subjects if own.kind in NAMES_OF_VALUES):
        # A law for X₂ stands beside the one for X₁.
        is_one = is_plain and subject.children and not any(map(names, subject.children))
        yield from withdrawn(_OF_A_LAW[bool(is_one) :], [subject], sentence)
        if is_plain:
            yield "law", Statement(subject, sentence.chain, (), conditions, law, law_letter)
        if (
            is_plain
            and not (given or subject.children)
            and is_noise(subject)
            and (entry := _of_entries(law))
        ):
            member = Node("element", components_name(subject.text), (ANY_INDEX,))
            yield "law", Statement(member, sentence.chain, law=entry)
            yield "sample", Statement(member, sentence.chain)
        # `~ (m, v)` gives a mean and a variance, and no more.
        if is_plain and len(pair) == 2:
            for kind, value in zip(("mean", "variance"), pair, strict=True):
                yield kind, Statement(subject, sentence.chain, (value,), conditions)
            if is_white and not given:
                yield "uncorrelated", Statement(subject, sentence.chain, (subject,))
        if is_plain and given and (is_iid or cues.find("trait independent", sentence.text)):
            yield "conditional-sample", Statement(subject, sentence.chain, given=conditions)
        for kind in ("sample", "identical") if is_plain and is_iid and not given else ():
            yield kind, Statement(subject, sentence.chain)


def _of_entries(law: Law | None) -> Law | None:
    """Those of a vector N(0, σ²I) are independent N(0, σ²)."""
    if law is None or law.family.name != "normal":
        return None
    mean, variance = law.parameters.values()
    *scale, last = factors_of(variance)
    is_spherical = (last.kind == "identity" or is_identity(last)) and not any(
        is_capital(own) for part in scale for own in names(part)
    )
    if not is_spherical or (mean != ZERO and plain(mean.text) != "0"):
        return None
    return replace(law, parameters={"m": ZERO, "v": multiplied(scale)})


def by_sign_at_value(chain: Chain, sentence: Sentence, reader: NameReader) -> Filed:
    """`X | N = n ~ Bin(n, p)`."""
    head, value, *rest = chain.rows
    _, given = reader.around_bar(head.side.tree)
    if given and value.term and given[-1].kind == value.term.kind == "symbol":
        statement = replace(chain.statement, relations=chain.relations[1:])
        shorter = replace(chain, rows=(head, *rest), statement=statement)
        for kind, own in by_sign((shorter,), 0, sentence, reader):
            yield kind, own.at(own.subject, {value.term.text: given[-1]})


def _as_written(items: Sequence[Node], reader: NameReader) -> Node | None:
    """After a `~`, even an N that counts elsewhere names a law. So does `Bin(n = 9, p = 0.3)`."""
    if len(items) != 2 or items[1].kind != "group" or not (name := syntax.base_of(items[0])):
        return None
    if any(own != EMPTY for own in syntax.scripts_of(items[0])[name == "N" or "{N}" in name :]):
        return None
    values: list[Node] = []
    for *keyword, written in syntax.split_at(syntax.parts_of(items[1][0]), (",",)):
        named = reader.term(keyword[0]) if [own.text for own in keyword[1:]] == ["="] else None
        is_usual = named and (named.kind == "power" or named.text in _KEYWORDS[len(values) > 0])
        if (keyword and not is_usual) or not (value := reader.term(written)):
            return None
        values.append(power(value, 2) if named and named.text == r"\sigma" else value)
    return Node("function", name if "{" in name else rf"\mathrm{{{name}}}", tuple(values))


def at_any_time(subject: Node) -> Node:
    """What is said of wₜ₊₁, with no more about t, is said of every wₜ."""
    index = subject[0] if len(subject.children) == 1 else subject
    parts = [part[0].kind for part in index.children] if index.kind == "sum" else []
    return (
        Node("element", subject.text, index[0].children)
        if parts == ["symbol", "number"]
        else subject
    )


def _has_bar(chain: Chain) -> bool:
    return any(bar in chain.rows[0].side.text for bar in ("|", r"\mid"))


def _is_exact(note: str) -> bool:
    """Whether the words at a `~` leave it a plain draw."""
    return not prose.has_words(prose.without("trait independent", re.sub(r"\\\w+", "", note)))


def by_density(chain: Chain, sentence: Sentence) -> Filed:
    """`q(μ) = N(μ | m, v)`."""
    head, value = chain.head, chain.rows[-1].term
    if head is None or value is None or value.kind != "function" or "|" not in value.text:
        return
    if head.kind not in ("density", "function"):
        return
    if head.kind == "density":
        subjects = [variable[0] for variable in head[0].children]
        given = frozenset(variable.text for variable in head[1].children)
    else:
        subjects, given = list(head.children), frozenset()
    is_exact = all(token.text == "=" for token in chain.relations)
    law = law_of(value, sentence) if is_exact and subjects == [value[0]] else None
    if law and value[0].kind in NAMES_OF_VALUES:
        yield "law", Statement(value[0], sentence.chain, (), given, law, base_name(head))


def in_words(sentence: Sentence, reader: NameReader) -> Filed:
    """ "X is Poisson with mean μ", "X has the Poisson (μ) law" and "X is a $N(0, 1)$ variable"."""
    text = sentence.text
    found: list[tuple[int, int, Law | None]] = [
        (cue.start, cue.end, law_of(STANDARD_NORMAL, None))
        for cue in cues.find_all("standard-normal", text)
    ]
    for cue in cues.find_all("law-parameters", text):
        name, inner = prose.last_word(text[: cue.start]), cues.opening("law-of", cue.words)
        # In "a Poisson random variable X with mean μ" the subject stands among the words.
        start = cue.start + cue.words.index(FORMULA) + 1 if inner else cue.start
        if name and (law := _described(name.words, replace(cue, start=start), sentence)):
            found.append((name.start, cue.start if inner else cue.end, law))
    for place in (own for own in prose.values(text) if own.words == FORMULA):
        chain, *rest = sentence.within(place.start, place.end)[0]
        if not (rest or chain.relations or chain.item.is_display):
            name = prose.last_word(text[: place.start]) or place
            law = law_of(_applied(name.words, _in_brackets(chain)), sentence)
            start = name.start if law else place.start
            tree, term = chain.rows[0].side.tree, chain.rows[0].term
            if tree and any(own in chain.rows[0].side.text for own in ("=", "Beta")):
                term = _as_written(syntax.items_of(tree), reader)
            found.append((start, place.end, law or law_of(term, sentence)))
    for start, end, law in found:
        if law and sentence.is_plain(cues.Cue("law", "", start, end)):
            for subject in _subjects(sentence, start, end):
                if subject.kind in NAMES_OF_VALUES and subject.text not in law.names:
                    yield "law", Statement(subject, sentence.chain, law=law)


def _subjects(sentence: Sentence, start: int, end: int) -> list[Node]:
    """The variables of the law that stands between these places."""
    text = sentence.text
    if link := cues.opening("law-of", text[end:]):
        named = sentence.within(end + link.end, len(text))[0]
        # A word before the law, such as "truncated", would make it another.
        return names_in(named) if cues.closing("article", text[:start]) else []
    subjects = sentence.before(start)
    if not (subjects and prose.is_complete(prose.without("law-noun", text[end:]))):
        return []
    is_drawn = (
        cues.find("drawn", text[:start].rpartition(FORMULA)[2])
        or cues.opening("prior", text[end:])
        or any(r"\sim" in own[-1].item.passage.text for own in sentence.within(0, start)[-1:])
    )
    return subjects if is_drawn and not sentence.is_qualified(end, subjects) else []


def conditional(sentence: Sentence, laws: Callable[[Sentence], Filed]) -> Filed:
    """ "Given N = n, X is" and "X ~ … given N": the laws of the sentence less its condition."""
    if (found := sentence.unconditioned()) is None:
        return
    rest, held = found
    conditions = frozenset(map(variable_name, held.values()))
    is_first = cues.opening("given-names", sentence.text) or cues.opening(
        "leads-to-name", sentence.text
    )
    for kind, own in laws(rest):
        if kind != "law" or own.law is None or own.given:
            continue
        own = replace(own, chain=sentence.chain).at(own.subject, held)
        if own.subject in held.values():
            yield kind, own
        elif is_first or (own.law and {name.text for name in held.values()} <= own.law.names):
            yield kind, replace(own, given=conditions)


def _described(name: str, cue: cues.Cue, sentence: Sentence) -> Law | None:
    """The law whose parameters the words of a cue give."""
    values: list[Node] = []
    roles, after = [], cue.start
    for found in prose.values(sentence.text, cue.start, cue.end):
        roles.append(sentence.text[after : found.start])
        after = found.end
        if found.words != FORMULA:
            values.append(Node("number", found.words))
        for chain in (own for formula in sentence.within(found.start, after) for own in formula):
            if (term := chain.rows[0].term) is None:
                return None
            values += _in_brackets(chain) or [term]
    if not roles:
        return None
    # Two values stand in the usual order, and each has a word for it unless one word has both.
    is_unnamed = cues.alone("and", roles[-1]) and not cues.find("parameters", roles[0])
    if len(roles) > 1 and (is_unnamed or cues.find("later-parameter", roles[0])):
        return None
    law = law_of(_applied(name, values), sentence, roles[-1])
    # Authors who write Normal(60, 8) in the prose often mean a standard deviation.
    if law and not law.is_firm and cue.words.startswith("(") and not law.names:
        return None
    is_by_mean = cues.find("by-mean", cue.words)
    return law if law and (law.family.is_named_by_mean or not is_by_mean) else None


def _in_brackets(chain: Chain) -> Sequence[Node]:
    term, written = chain.rows[0].term, chain.rows[0].side.text
    if term is None or not re.match(r"(?:\\left)?[(\[]", written.strip()):
        return ()
    return term[0].children if term.kind == "block" and len(term.children) == 1 else (term,)


def _applied(word: str, parameters: Sequence[Node]) -> Node | None:
    name = word.removesuffix("ly").capitalize()
    is_named = len(name) > 2 and parameters
    return Node("function", rf"\mathrm{{{name}}}", tuple(parameters)) if is_named else None
