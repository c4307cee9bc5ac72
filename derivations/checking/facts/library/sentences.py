"""The sentences of a document with their formulas, and the names that a phrase is about."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item, Reach
from derivations.checking.facts.library.variables import as_member, is_outcome
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node
from derivations.checking.notation import syntax
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import NAMED, NAMES_OF_VALUES, symbol

MOMENT_CUES = ("mean", "variance", "covariance", "deviation", "means", "variances")
# The index with which a list such as X₁, …, Xₙ is spoken of.
ANY_INDEX = symbol("i")
_BLANK = "§"
_IDLE = ("n", "N", "m", "F", "P")
_SAMPLES = ("iid", "random-sample")
# A comma goes on with a list only if its "and" comes within so many characters.
_LIST_TAIL = 12

Formula = tuple[Chain, ...]


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    formulas: tuple[Formula, ...]
    # The names that each noun was last used for, as in "the gains $g_k$".
    nouns: Mapping[str, Sequence[Node]] = field(default_factory=dict)

    @property
    def chain(self) -> Chain:
        return self.formulas[0][0]

    @property
    def item(self) -> Item:
        return self.chain.item

    @cached_property
    def reach(self) -> Reach | None:
        """What is said after "if" holds for the display that ends the sentence, if one does."""
        last = self.formulas[-1][0].item
        if not cues.find("case", self.text) or self.item.is_premise:
            return last.supposed
        return Reach(last.unit, last.displays_before) if last.is_display else None

    def within(self, start: int, end: int) -> tuple[Formula, ...]:
        return self.formulas[self.text.count(FORMULA, 0, start) : self.text.count(FORMULA, 0, end)]

    def is_plain(self, cue: Cue) -> bool:
        """Whether a phrase is neither denied, nor conditional, nor something to be shown."""
        # "Pairwise" weakens independence, but is as good as "uncorrelated".
        lead = prose.without("uncorrelated", self.text[: cue.start])
        lead += self.text[cue.start : cue.end] * (cue.kind != "uncorrelated")
        return not (
            cues.find("hedge", lead)
            or cues.find("goal", lead)
            or cues.opening("question", self.text)
            or cues.find("conditioning", self.text)
            or (not self.text.isascii() and cues.find("hedge", self.text[cue.end : cue.end + 9]))
        )

    def ends_at(self, end: int) -> bool:
        """Whether nothing that follows qualifies the statement that ends here."""
        return prose.is_complete(self._blanked[end:])

    def is_qualified(self, end: int, subjects: Sequence[Node]) -> bool:
        """Whether the value that ends here goes on, as in 1/2, or belongs to one subject only."""
        is_shared_out = len(subjects) > 1 and cues.find("respectively", self.text)
        rest = self.text[end:].lstrip()
        goes_on = cues.pattern("number-goes-on").match(rest) or cues.opening("sometimes", rest)
        return bool(is_shared_out or goes_on)

    def subjects(self, cue: Cue) -> list[Node]:
        """The names before a phrase or, as in "a zero-mean error ε", those after it."""
        return self.before(cue.start) or self.after(cue.end)

    def before(self, start: int) -> list[Node]:
        text = self._blanked
        for cue in cues.find_all("noun-subject", text[:start])[-1:]:
            if FORMULA not in (gap := text[cue.end : start]) and _is_about(gap):
                return self.called(cue.words.rpartition(" ")[0])
        first = last = text.rfind(FORMULA, 0, start)
        if last < 0 or not _is_about(text[last + 1 : start]):
            return []
        if cues.find("new-subject", text[last:start]):
            return []
        has_comma = False
        while (earlier := text.rfind(FORMULA, 0, first)) >= 0 and self._are_linked(earlier, first):
            # In "for r and s, H is" the list has ended before H.
            is_comma = not cues.find("link", text[earlier:first])
            if has_comma and not is_comma:
                first = last
                break
            first, has_comma = earlier, has_comma or is_comma
        lead = prose.clauses(text[:first])[-1].rpartition(FORMULA)[2]
        if openings := cues.find_all("filler", lead):
            starts = [cue.end for cue in openings if cues.alone("premise", cue.words)]
            lead = lead[max(starts, default=0) :]
        is_derived = cues.find("derived-from", lead) and not cues.closing("leads-to-name", lead)
        return [] if is_derived else self._names(first, last)

    def called(self, words: str) -> list[Node]:
        """The names that words such as "the gains" stand for."""
        noun = cues.closing("noise", words) or prose.last_word(words)
        return list(self.nouns.get(noun_key(noun.words), ())) if noun else []

    def after(self, end: int) -> list[Node]:
        text = self._blanked
        first = last = text.find(FORMULA, end)
        if first < 0 or not _is_about(gap := text[end:first]) or len(prose.clauses(gap)) > 1:
            return []
        if cues.find("and", gap) or cues.find("derived-from", gap):
            return []
        while (later := text.find(FORMULA, last + 1)) >= 0 and self._are_linked(last, later):
            is_comma = not cues.find("link", text[last:later])
            if is_comma and not cues.find("link", text[later : later + _LIST_TAIL]):
                break
            last = later
            if not is_comma:
                break
        return self._names(first, last)

    def tuple_before(self, start: int) -> list[Node]:
        """The sequences of "(X₁, Y₁), …, (Xₙ, Yₙ) are", or of "(Xᵢ, Yᵢ) are"."""
        at = self.text.rfind(FORMULA, 0, start)
        if at < 0 or not _is_about(self.text[at + 1 : start]):
            return []
        term = self.within(at, at + 1)[0][-1].rows[0].term
        is_tuple = term is not None and term.kind == "block" and len(term.children) == 1
        members = [as_member(own) for own in term[0].children] if term and is_tuple else []
        if not all(own and len(own.children) == 1 and own[0].kind == "symbol" for own in members):
            return []
        return [Node("element", own.text, (ANY_INDEX,)) for own in members if own]

    def _are_linked(self, first: int, second: int) -> bool:
        gap = self._blanked[first + 1 : second]
        are_inline = not any(formula[0].item.is_display for formula in self.within(first, second))
        is_link = not (prose.has_words(gap) or prose.values(gap)) or bool(cues.alone("link", gap))
        return is_link and are_inline and _BLANK not in gap and bool(self._names(first, first))

    def _names(self, first: int, last: int) -> list[Node]:
        formulas = self.within(first, last + 1)
        return [name for own in formulas for name in self.members_in(own) or names_in(own)]

    def members_in(self, formula: Formula) -> list[Node]:
        """Beside a word for a sample, x = (x₁, …, xₙ) and x₁:ₙ speak of each xᵢ."""
        if len(formula) > 1 or not any(cues.find(own, self.text) for own in _SAMPLES):
            return []
        is_named = [own.text for own in formula[0].relations[:1]] == ["="]
        return list(filter(None, [member_of(formula[0].rows[is_named].term)]))

    @cached_property
    def _blanked(self) -> str:
        """The text without its asides and moments, so that each moment finds the same subjects."""
        text = self.text
        moments = [cue for kind in MOMENT_CUES for cue in cues.find_all(kind, self.text)]
        for cue in (*filter(self._is_aside, cues.find_all("aside", self.text)), *moments):
            mark = " " if cue.kind == "aside" else _BLANK
            text = text[: cue.start] + mark * (cue.end - cue.start) + text[cue.end :]
        return text

    def _is_aside(self, cue: Cue) -> bool:
        """Its formula gives no more than a range, a count, or a letter for the law."""
        formulas = self.within(cue.start, cue.end)
        written = (
            "".join(row.side.text for own in found for row in own.rows) for found in formulas
        )
        return all(
            text in _IDLE or _is_range(own) for text, own in zip(written, formulas, strict=True)
        )

    def unconditioned(self) -> tuple[Sentence, dict[str, Node]] | None:
        """Without its "given N = n", and the name for each value. None if that is not read."""
        found = cues.find_all("given-names", self.text)
        if len(found) != 1:
            return None
        (cue,), held = found, dict[str, Node]()
        formulas = self.within(cue.start, cue.end)
        for chain in (own for formula in formulas for own in formula):
            name, value = chain.rows[0].term, chain.rows[-1].term
            is_plain = [own.text for own in chain.relations] in ([], ["="])
            if not (is_plain and name and value and name.kind == value.kind == "symbol"):
                return None
            held[value.text] = name
        kept = tuple(own for own in self.formulas if own not in formulas)
        text = prose.without("leads-to-name", f"{self.text[: cue.start]} {self.text[cue.end :]}")
        is_read = kept and not cues.find("conditioning", text)
        return (Sentence(text, kept, self.nouns), held) if is_read else None


def noun_key(word: str) -> str:
    """All the words for a model's noise are one, and so are a noun and its plural."""
    kinds = (kind for kind in ("noise", "population") if cues.alone(kind, word))
    return next(kinds, word.lower().removesuffix("s"))


def _is_about(words: str) -> bool:
    return not prose.has_words(prose.without("about", words))


def _is_range(formula: Formula) -> bool:
    """As `i = 1, …, n` is."""
    first, *others = formula
    is_index = first.rows[0].side.text in tuple("ijkt") and len(first.relations) == 1
    return is_index and any(own.rows[0].side.text == r"\dots" for own in others)


def member_of(term: Node | None) -> Node | None:
    """Any one of the list (x₁, …, xₙ), or of x₁:ₙ."""
    if (
        term
        and term.kind == "span"
        and term[0].kind == "element"
        and term[0].children == (term[1],)
    ):
        return Node("element", term[0].text, (ANY_INDEX,))
    stem, found, _ = term.text.partition("_{1:") if term and term.kind == "symbol" else ("", "", "")
    return Node("element", stem, (ANY_INDEX,)) if found else None


def _in_braces(tree: Node | None) -> Node | None:
    """Any one of {Xᵢ}ᵢ, (Xᵢ)ᵢ, {X₁, …, Xₙ} or {Xₜ : t ≥ 0}."""
    group = tree[0] if tree and tree.kind == "script" and tree[1] != EMPTY else tree
    if not (group and group.kind == "group" and (group is not tree or group.text == r"\{")):
        return None
    first, *others = parts = syntax.parts_of(group[0])
    lower, upper = syntax.scripts_of(first)
    is_any = lower.kind == "name" or any(own.text == r"\dots" for own in others)
    stems = {syntax.base_of(own) for own in parts if own.kind == "script"}
    is_whole = all(
        own.kind in ("script", "operator", "number") or own.text in (lower.text, r"\dots")
        for own in others
    )
    if not (is_any and is_whole and upper == EMPTY and len(stems) == 1 and all(stems)):
        return None
    return Node("element", stems.pop(), (ANY_INDEX,))


def names_in(formula: Formula) -> list[Node]:
    """The names that a formula lists, draws or places in a set. X₁, …, Xₙ gives Xᵢ."""
    found: list[Node] = []
    has_dots = False
    for at, chain in enumerate(formula):
        row = chain.rows[0]
        if at == 1 and found and found[0].kind == "element" and _is_range(formula[1:]):
            break
        if row.term is None and (member := _in_braces(row.side.tree)):
            found.append(member)
        elif row.side.text == r"\dots":
            has_dots = True
        elif row.term is None or row.term.kind not in (*NAMED, "density"):
            return []
        else:
            found.append(row.term)
        if chain.relations:
            if chain.relations[0].text not in (r"\sim", r"\in", ":"):
                return []
            break
    if has_dots:
        if any(len(name.children) > 1 or name.kind not in NAMES_OF_VALUES for name in found):
            return []
        stems = (name.text if name.children else name.text.partition("_")[0] for name in found)
        found = [Node("element", stem, (ANY_INDEX,)) for stem in stems]
    return list(dict.fromkeys(found))


def listed(formula: Formula, last: Sequence[Node] = ()) -> list[Node]:
    """The names of the list that ends with a formula's last chain, or goes on to `last`."""
    ahead = formula if last else formula[:-1]
    start = max((at + 1 for at, chain in enumerate(ahead) if chain.relations), default=0)
    found = names_in(formula[start:])
    has_dots = any(chain.rows[0].side.text == r"\dots" for chain in formula[start:])
    return found if has_dots else [*found, *last]


@dataclass(frozen=True)
class NameReader:
    """Reads the parts of a side that is no term as a whole."""

    vocabulary: Vocabulary

    def term(self, tree: Node) -> Node | None:
        try:
            return Resolver(self.vocabulary).term(tree)
        except LatexError:
            return None

    def around_bar(
        self, tree: Node | None, *, has_outcomes: bool = False
    ) -> tuple[list[Node], list[Node]]:
        """The names before a bar and after it, or none if anything else stands there."""
        parts: tuple[list[Node], list[Node]] = [], []
        if tree and tree.kind == "group" and tree[0].kind == "list":
            tree = tree[0]
        items = () if tree is None else tree.children if tree.kind == "list" else (tree,)
        is_given = False
        for at, node in enumerate(items):
            if at % 2 and node.text in ("|", ","):
                is_given |= node.text == "|"
            elif (term := self.term(node)) and (
                term.kind in NAMES_OF_VALUES or (has_outcomes and is_outcome(term))
            ):
                parts[is_given].append(term)
            elif has_outcomes and node.kind == "group" and node[0].kind == "list":
                parts[is_given].extend(self.around_bar(node, has_outcomes=True)[0])
            else:
                return [], []
        return parts


def sentences_of(chains: Sequence[Chain]) -> Iterator[Sentence]:
    """Those that hold a formula."""
    text, formulas = "", list[Formula]()
    grouped = [tuple(found) for _, found in groupby(chains, key=lambda chain: chain.item.order)]
    for formula, following in zip(grouped, [*grouped[1:], None], strict=False):
        item = formula[0].item
        if not formulas:
            text = prose.sentences(item.before)[-1].replace(FORMULA, " ")
        rest = "" if item.is_directive else item.words("rest")
        text += FORMULA + rest.replace(FORMULA, " ")
        formulas.append(formula)
        later = following[0].item if following else None
        goes_on = later and later.order == item.order + 1 and later.before.strip() == rest.strip()
        if not goes_on or item.is_directive or (later and later.is_directive):
            yield Sentence(text, tuple(formulas))
            formulas = []
