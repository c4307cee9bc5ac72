"""Why a step that is false to the letter, and one edit from true, may still be no slip."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from derivations.checking.facts.fact import is_name
from derivations.checking.fixes.edits import Slip
from derivations.checking.fixes.fixes import Repair
from derivations.checking.language import cues, prose
from derivations.checking.notation.applications import EXTREMUM, ORDER_IN_PROBABILITY
from derivations.checking.notation.arrays import array_key
from derivations.checking.notation.shapes import is_identity
from derivations.checking.policy.conjectures import saving_conjecture
from derivations.checking.policy.hints import ESTIMATE
from derivations.checking.policy.rules import RuleList
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.randomness import NOISE
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import USUAL, ProofSearch
from derivations.checking.terms.names import is_bold, is_capital, is_phrase, letter, plain
from derivations.checking.terms.trees import (
    INFINITY,
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    UNMODELLED,
    ZERO,
    kinds,
    names,
    outside_moments,
)
from derivations.kernel.claim import Relation


@dataclass(frozen=True)
class Suspicion:
    """A step, a reading under which it fails, its fix, and whether that is a sign or a number."""

    step: Obligation
    reading: Reading
    fix: Repair | None = None
    is_small: bool = False

    def cue(self, kind: str) -> cues.Cue | None:
        """Against a sign or a number, only the step's own sentence counts, if it has one."""
        item = self.step.chain.item
        is_own = self.is_small and item.sentence.strip()
        return item.cue(kind, "sentence", "rest") if is_own else item.cue(kind, "nearby")


@dataclass(frozen=True)
class Holdback:
    reason: str
    # The fact that would settle the step, in LaTeX.
    missing: str = ""
    # Whether the step holds only in a case, and so is no premise for others.
    is_case: bool = False


HOLDBACKS: RuleList[[Suspicion], Holdback] = RuleList()

# After so many displays, a letter in another section may have a new meaning.
_FAR, _FAR_FOR_WEAK_EVIDENCE = 25, 2
_TWO_PLACES = re.compile(r"_\{(\d\d|[ijk]{2})\}")
_GROWTH = re.compile(r"\\(?:Theta|Omega|omega|tilde\{.*O\}+|mathrm\{poly\w*\})")
_MODULO = r"\mathrm{mod}"
_NUMBERED = re.compile(r"_\{\d\}")


@HOLDBACKS.add("equation-for-zero")
def _equation_for_zero(suspicion: Suspicion) -> Holdback | None:
    """What is set to zero is an equation if it holds an unknown slope, or the fix adds letters."""
    fix, reading = suspicion.fix, suspicion.reading
    slopes = (node for node in suspicion.reading.nodes if node.kind == "derivative")
    is_differential = ZERO in reading.sides and any(is_name(node[0]) for node in slopes)
    if is_differential or (fix and not names(fix.suspect.term) and names(fix.edit.term)):
        return Holdback("it may be an equation that is set up, not derived")
    return None


@HOLDBACKS.add("name-from-elsewhere")
def _name_from_elsewhere(suspicion: Suspicion) -> Holdback | None:
    """A new name stands for something, if it is an estimate or the fix only deletes it."""
    fix, step = suspicion.fix, suspicion.step
    if fix is None:
        return None
    before, after = names(fix.suspect.term), names(fix.edit.term)
    is_later = fix.row is not step.left
    changed = before - after if is_later else after - before
    earlier = step.chain.rows[: step.at + is_later]
    new = changed.difference(*(names(row.term) for row in earlier if row.term))
    is_deleted = is_later and fix.edit.new is None
    undefined = [name for name in new if is_deleted or ESTIMATE.match(name)]
    return Holdback(f"{shown(undefined)} is not defined") if undefined else None


@HOLDBACKS.add("mended-by-vanishing")
def _mended_by_vanishing(suspicion: Suspicion) -> Holdback | None:
    """A fix that cancels a row to nothing shows a misreading, unless the chain ends in zero."""
    fix = suspicion.fix
    if fix is None or not (fix.edit.term.children and names(fix.suspect.other)):
        return None
    chain = suspicion.step.chain
    if chain.rows[-1].term == ZERO and chain.relations[-1].text == "=":
        return None
    mended = fix.justification.reading
    # Sums of probabilities do cancel. What is misread is a slope, a mean, a shape or a fact.
    is_plain = kinds(fix.edit.term) & {"density", "derivative", *MOMENTS} == {"density"}
    if is_plain and not any(own.chain for own in mended.facts):
        return None
    nothing = mended.between(fix.edit.term, ZERO)
    vanishes = mended.relation is Relation.EQUAL and suspicion.step.claims.holds(nothing)
    return Holdback("one side is zero as it was read") if vanishes else None


@HOLDBACKS.add("wiped-out")
def _wiped_out(suspicion: Suspicion) -> Holdback | None:
    """Values from the running text that make a whole row zero belong to some other case."""
    step, reading = suspicion.step, suspicion.reading
    zeros = [own.chain for own in reading.facts if own.value == ZERO and own.chain]
    inline = [source for source in zeros if not source.item.is_display]
    if not inline or reading.relation is not Relation.EQUAL or not names(reading.right):
        return None
    is_zero = step.claims.holds(reading.between(reading.left, ZERO))
    return Holdback(f"line {inline[0].line} may speak of another case") if is_zero else None


@HOLDBACKS.add("hidden-dependence")
def _hidden_dependence(suspicion: Suspicion) -> Holdback | None:
    """A step that is true as it stands may not mean a letter as another section defines it."""
    step, reading = suspicion.step, suspicion.reading
    sources = [fact.chain for fact in reading.facts if fact.chain]
    far = [source for source in sources if source.item.division != step.chain.item.division]
    if far and step.claims.holds(replace(reading, facts=(), known=None)):
        return Holdback(f"it holds unless line {far[0].line} is still meant")
    return None


@HOLDBACKS.add("asymptotic-order")
def _asymptotic_order(suspicion: Suspicion) -> Holdback | None:
    """The kernel is not told that oₚ(1) and Θ(n) take up other terms."""
    for node in (node for node in suspicion.reading.nodes if node.kind == "function"):
        is_growth = _GROWTH.fullmatch(node.text) and names(node) & {"n", "N"}
        if is_growth or ORDER_IN_PROBABILITY.match(node.text):
            return Holdback("it holds an order of growth, which may take up other terms")
    return None


@HOLDBACKS.add("described-identity")
def _described_identity(suspicion: Suspicion) -> Holdback | None:
    """An I that is described as a matrix may still be the identity of which its section speaks."""
    step, reading = suspicion.step, suspicion.reading
    arrays = step.claims.lowering(reading).arrays
    is_general = any(is_identity(node) and node.text in arrays for node in reading.nodes)
    if is_general and step.scope.usage.says("trait identity", step.chain.item):
        return Holdback("I may be the identity")
    return None


@HOLDBACKS.add("congruence")
def _congruence(suspicion: Suspicion) -> Holdback | None:
    """In a chain that takes a remainder, `=` may be a congruence."""
    if any(row.term and _MODULO in names(row.term) for row in suspicion.step.chain.rows):
        return Holdback("it may hold only modulo a number")
    return None


@HOLDBACKS.add("constant-of-integration")
def _new_constant(suspicion: Suspicion) -> Holdback | None:
    """A constant of integration keeps its name when its value changes."""
    step, reading = suspicion.step, suspicion.reading
    is_constant = (
        step.scope.vocabulary.has_plus_c and "C" not in step.claims.lowering(reading).arrays
    )
    if "C" in reading.names and is_constant:
        return Holdback("C may be a constant that takes a new value")
    return None


@HOLDBACKS.add("far-definition")
def _far_definition(suspicion: Suspicion) -> Holdback | None:
    """A definition from far back, in another section or exercise, may speak of other things."""
    item = suspicion.step.chain.item
    for fact in suspicion.reading.facts:
        source = fact.chain
        if source is None or source.item.division == item.division or source.item.is_directive:
            continue
        distance = item.displays_before - source.item.displays_before
        is_firm = suspicion.is_small or suspicion.step.scope.equations.is_only_meaning(fact)
        is_far = distance > (_FAR if is_firm else _FAR_FOR_WEAK_EVIDENCE)
        # A model's densities last, but not the numbers of a worked example.
        is_model = fact.pattern.kind == "density" and suspicion.reading.names
        if is_far and not is_model and fact not in suspicion.step.search.cited:
            return Holdback(f"it does not agree with line {source.line}, which is far away")
    return None


@HOLDBACKS.add("range-not-given")
def _range_not_given(suspicion: Suspicion) -> Holdback | None:
    """A sum with no range in a definition may run over the range that the step writes out."""
    reading = suspicion.reading
    is_written = "ranged" in kinds(reading.left) | kinds(reading.right)
    if is_written and any("total" in kinds(fact.value) for fact in reading.facts if fact.chain):
        return Holdback("it uses a sum whose range is not given")
    return None


@HOLDBACKS.add("range-of-a-formula")
def _range_of_a_formula(suspicion: Suspicion) -> Holdback | None:
    """An integral over all values shrinks to the range where a function's formula holds."""
    reading = suspicion.reading
    left, right = (
        {node.children[2:] for node in side.walk() if (node.kind, node.text) == ("ranged", "int")}
        for side in (reading.left, reading.right)
    )
    is_endless = any(INFINITY in end.walk() for ends in left - right for end in ends)
    for fact in reading.facts if right and is_endless else ():
        if fact.chain and fact.pattern.kind == "function":
            return Holdback(f"the formula on line {fact.chain.line} may be zero outside a range")
    return None


@HOLDBACKS.add("another-font")
def _another_font(suspicion: Suspicion) -> Holdback | None:
    """A letter that is bold or a capital in one place only is untidy, but no error of algebra."""
    edit = suspicion.fix.edit if suspicion.fix else None
    if not (edit and edit.new and edit.slip is Slip.LETTER):
        return None
    old, new = edit.target.text, edit.new.text
    is_font = old != new and plain(old).lower() == plain(new).lower()
    return (
        Holdback(f"it holds if {shown([old])} is one quantity in both forms") if is_font else None
    )


@HOLDBACKS.add("mended-by-a-guess")
def _mended_by_a_guess(suspicion: Suspicion) -> Holdback | None:
    """An edit is no evidence if it only undoes a guess: a slash's reach, or a letter's shape."""
    if (fix := suspicion.fix) is None:
        return None
    if fix.may_be_misread:
        return Holdback("it is not clear how far `/` reaches")
    target = fix.edit.target
    is_plain = target.kind == "element" and not (is_bold(target.text) or is_capital(target.text))
    is_guessed = is_plain and array_key(target) not in suspicion.step.scope.declared_arrays(
        suspicion.step.chain
    )
    is_guessed = is_guessed and not any(
        "transpose" in kinds(own) for own in suspicion.reading.sides
    )
    if fix.edit.slip is Slip.TRANSPOSE and is_guessed:
        return Holdback(f"the shape of {shown([target.text])} was guessed")
    return None


@HOLDBACKS.add("solved-anew")
def _solved_anew(suspicion: Suspicion) -> Holdback | None:
    """An equation for a name that the next display gives a new formula does not use the old."""
    chain, scope = suspicion.step.chain, suspicion.step.scope
    for fact in suspicion.reading.facts if not suspicion.is_small else ():
        if fact.chain and fact.chain.item is not chain.item and fact.pattern.kind == "symbol":
            for later in scope.equations.announced(fact.pattern.text, chain):
                source = later.chain.item if later.chain else chain.item
                is_next = source.displays_before == chain.item.displays_before + 1
                is_solution = later.chain and len(later.chain.relations) == 1
                if is_next and is_solution and source.is_display and later.value != fact.value:
                    return Holdback(f"{shown([fact.pattern.text])} is given a new formula below")
    return None


@HOLDBACKS.add("value-for-a-letter")
def _value_for_a_letter(suspicion: Suspicion) -> Holdback | None:
    """Where one letter goes and another comes, an old value of the first hides that trade."""
    left, right = suspicion.reading.quantities
    is_traded = suspicion.step.readings[0].trades_names and right - left
    for fact in suspicion.reading.facts if is_traded and not suspicion.is_small else ():
        if fact.chain and not names(fact.value):
            return Holdback(f"line {fact.chain.line} may speak of another case")
    return None


@HOLDBACKS.add("words-as-a-factor")
def _words_as_a_factor(suspicion: Suspicion) -> Holdback | None:
    """Words that only one side has are more likely a remark than a wrong factor."""
    if suspicion.is_small or not any(map(is_phrase, suspicion.reading.unmatched)):
        return None
    return Holdback("it holds words that may be a remark")


@HOLDBACKS.add("mean-of-its-density")
def _mean_of_its_density(suspicion: Suspicion) -> Holdback | None:
    """The x of E[ln p(x)] has the moments of that density, which its formula alone does not say."""
    reading = suspicion.reading
    averaged = reading.names - outside_moments(reading.sides[0]) - outside_moments(reading.sides[1])
    for fact in reading.facts if not (reading.equations or suspicion.is_small) else ():
        if fact.pattern.kind == "density" and (drawn := names(fact.pattern[0]) & averaged):
            return Holdback(f"the moments of {shown(drawn)} were not worked out")
    return None


@HOLDBACKS.add("unmodelled")
def _extremum(suspicion: Suspicion) -> Holdback | None:
    """The kernel is not told all about an extremum, a set, a list or an event."""
    if any(map(EXTREMUM.match, suspicion.reading.names)):
        return Holdback("it takes a maximum or a minimum")
    found = UNMODELLED & (kinds(suspicion.reading.sides[0]) | kinds(suspicion.reading.sides[1]))
    is_held = found and not suspicion.is_small
    return Holdback("it holds notation whose properties are not all known") if is_held else None


@HOLDBACKS.add("symmetric-entries")
def _symmetric_entries(suspicion: Suspicion) -> Holdback | None:
    """Symmetry is used for a whole matrix, but not always for its entries."""
    item, has = suspicion.step.chain.item, suspicion.step.scope.declarations.has
    for node in suspicion.reading.nodes:
        is_element = node.kind == "element"
        if not (len(node.children) == 2 if is_element else _TWO_PLACES.search(node.text)):
            continue
        matrix = letter(node.text)
        if item.cue("symmetric", "nearby") or any(
            has(name, trait, item)
            for name in (matrix, matrix.upper(), matrix.title())
            for trait in ("symmetric", "positive-definite")
        ):
            return Holdback(f"it may rest on the symmetry of {shown([matrix])}")
    return None


@HOLDBACKS.add("property-of-a-law")
def _property_of_a_law(suspicion: Suspicion) -> Holdback | None:
    """Two moments of one variable may well be equal, as a Poisson's mean and variance are."""
    sides = suspicion.reading.sides
    if all(side.kind == "call" and side.text in MOMENTS and is_name(side[0]) for side in sides):
        return Holdback("it may state a property of a distribution")
    return None


@HOLDBACKS.add("identical-draws")
def _identical_draws(suspicion: Suspicion) -> Holdback | None:
    """One draw, such as X₁, may stand for all."""
    moments = (
        node for node in suspicion.reading.nodes if node.kind == "call" and node.text in MOMENTS
    )
    is_singled_out = any(
        node[0].kind == "number" if node.kind == "element" else _NUMBERED.search(node.text)
        for moment in moments
        for node in moment.walk()
    )
    if is_singled_out and not suspicion.is_small and suspicion.step.scope.usage.says("identical"):
        return Holdback("it may rest on draws having one distribution")
    return None


@HOLDBACKS.add("generic-draw")
def _generic_draw(suspicion: Suspicion) -> Holdback | None:
    """Under an average, a Y beside the Yᵢ is any one of them."""
    nodes = suspicion.reading.nodes
    moments = (node for node in nodes if node.kind == "call" and node.text in MOMENTS)
    averaged = {(node.kind, node.text) for moment in moments for node in moment.walk()}
    twice = [text for kind, text in averaged if kind == "symbol" and ("element", text) in averaged]
    return Holdback(f"{shown(twice)} may stand for any one of its draws") if twice else None


@HOLDBACKS.add("unclear-randomness")
def _unclear_randomness(suspicion: Suspicion) -> Holdback | None:
    """A sequence that only ever stands under an average may be random, though nothing says so."""
    step, sides = suspicion.step, suspicion.reading.sides
    if suspicion.is_small or all(kinds(side).isdisjoint(MOMENTS) for side in sides):
        return None
    inside = suspicion.reading.names - outside_moments(sides[0]) - outside_moments(sides[1])
    declared, item = step.scope.declarations, step.chain.item
    unclear = {
        node.text
        for node in suspicion.reading.nodes
        if node.kind == "element" and node.text in inside and not letter(node.text).isupper()
        if letter(node.text) not in NOISE
        if not any(declared.has(node.text, trait, item) for trait in ("random", "constant"))
    }
    return Holdback(f"it is not said whether {shown(unclear)} is random") if unclear else None


@HOLDBACKS.add("demanded")
def _demanded(suspicion: Suspicion) -> Holdback | None:
    """An equals sign under `!` or `?` demands or asks, and derives nothing."""
    if any(token.note.strip() in ("!", "?") for token in suspicion.step.chain.relations):
        return Holdback("the equation is demanded or asked about, not derived")
    return None


@HOLDBACKS.add("normalised")
def _normalised(suspicion: Suspicion) -> Holdback | None:
    """A chain that sets up a condition may start or end with the value that it must have."""
    step, reading = suspicion.step, suspicion.reading
    head = step.chain.head
    starts_so = head and not names(head) and any(fact.value == head for fact in reading.facts)
    is_last = step.right is step.chain.rows[-1] and reading.right in (ZERO, ONE)
    ends_so = is_last and names(reading.left) and step.chain.item.is_imposed
    return Holdback("it may be a condition, not a result") if starts_so or ends_so else None


@HOLDBACKS.add("denied")
def _denied(suspicion: Suspicion) -> Holdback | None:
    """A text may print a false formula in order to deny it."""
    item = suspicion.step.chain.item
    found = item.cue("denial", "sentence", "rest")
    return Holdback(f"the text itself doubts it (“{found.words}”)") if found else None


@HOLDBACKS.add("explained-below")
def _explained_below(suspicion: Suspicion) -> Holdback | None:
    """A new name that the "where" clause explains in words is no wrong letter."""
    step, (left, right) = suspicion.step, suspicion.reading.quantities
    item = step.chain.item
    for name in sorted(right - left) if not suspicion.is_small else ():
        if any(
            found.order > item.order for found in step.scope.declarations.mentions.until(name, item)
        ):
            return Holdback(f"{shown([name])} is explained only in words")
    return None


@HOLDBACKS.add("lapsed-fact")
def _lapsed_fact(suspicion: Suspicion) -> Holdback | None:
    """A fact that no longer holds as the text was read may still be meant to."""
    step = suspicion.step
    search = ProofSearch(step.claims, step.search.cited, lapsed=True)
    if found := search.run(step.readings, USUAL).accepted:
        lines = {
            fact.chain.line
            for fact in (*found.reading.facts, *found.reading.equations)
            if fact.chain
        }
        return Holdback(f"it would follow from line {max(lines, default=0)}, if that still held")
    return None


@HOLDBACKS.add("unsaid-fact")
def _unsaid_fact(suspicion: Suspicion) -> Holdback | None:
    """A fact that texts often leave unsaid, such as QᵀQ = I, would make the step true."""
    if (guess := saving_conjecture(suspicion.step, suspicion.reading, suspicion.fix)) is None:
        return None
    if guess.is_formula:
        return Holdback(f"it holds if `{guess.written}`, which was not read", guess.written)
    return Holdback(f"it holds if {guess.written}", is_case=True)


@HOLDBACKS.add("reason-in-words", is_cue=True)
def _reason_in_words(suspicion: Suspicion) -> Holdback | None:
    """The step is drawn from something that its sentence says of one of its names."""
    item, declared = suspicion.step.chain.item, suspicion.step.scope.declarations
    is_near = suspicion.step.at <= 1 and len(suspicion.step.chain.relations) <= 2
    # A fact that is put in takes a letter away, or brings one in.
    left, right = (
        {node for node in side.walk() if node.kind in NAMES_OF_VALUES}
        for side in suspicion.reading.sides
    )
    is_near = is_near and left != right
    if suspicion.is_small or not (is_near and cues.closing("consequence", item.sentence)):
        return None
    start = item.sentence_start
    for name in sorted(suspicion.reading.names):
        mentions = declared.mentions.until(name, item)
        if mentions and start <= mentions[0].order and declared.is_qualified(name, item):
            return Holdback(f"it may rest on what its sentence says of {shown([name])}")
    return None


@HOLDBACKS.add("described-just-before", is_cue=True)
def _described_just_before(suspicion: Suspicion) -> Holdback | None:
    """A lone formula is drawn from a sentence about its names, and no sign or number mends it."""
    step, fix = suspicion.step, suspicion.fix
    item, declared = step.chain.item, step.scope.declarations
    if len(step.chain.relations) > 1 or not step.is_first or suspicion.is_small or fix:
        return None
    if not cues.closing("consequence", item.sentence):
        return None
    since = item.order - "".join(prose.sentences(item.paragraph.rstrip())[-2:]).count(cues.FORMULA)
    for name in sorted(suspicion.reading.names):
        mentions = declared.mentions.until(name, item)
        is_just_said = mentions and since <= mentions[0].order
        # What is said to be dependent has no special property that would simplify its moments.
        is_open = declared.is_qualified(name, item) and not declared.has(name, "dependent", item)
        if is_just_said and is_open:
            return Holdback(f"it may rest on what was just said of {shown([name])}")
    return None


@HOLDBACKS.add("said-to-be-equal", is_cue=True)
def _said_to_be_equal(suspicion: Suspicion) -> Holdback | None:
    """With equal variances, σ₁ may stand for σ₂."""
    edit, found = suspicion.fix and suspicion.fix.edit, suspicion.cue("alike")
    if not (edit and edit.new and found and edit.slip is Slip.LETTER):
        return None
    is_sibling = letter(edit.target.text) == letter(edit.new.text)
    return Holdback(f"two of its names may be equal (“{found.words}”)") if is_sibling else None


@HOLDBACKS.add("other-algebra", is_cue=True)
def _other_algebra(suspicion: Suspicion) -> Holdback | None:
    """The text works in another algebra, such as a finite field."""
    found = suspicion.step.chain.item.cue("other-algebra", "paragraph")
    return Holdback(f"it may hold in another algebra (“{found.words}”)") if found else None


@HOLDBACKS.add("inexact", is_cue=True)
def _inexact(suspicion: Suspicion) -> Holdback | None:
    """The text announces that the sign is not meant to the letter.

    That may excuse a number, a factor or a term, but no inner sign, square, inverse or logarithm.
    """
    found, fix = suspicion.cue("inexact"), suspicion.fix
    if fix and suspicion.is_small and fix.edit.slip not in (Slip.NUMBER, Slip.TWO):
        is_overall = fix.edit.slip is Slip.SIGN and len(fix.suspect.term.children) < 2
        found = found if is_overall or not fix.edit.part.outer else None
    if found and suspicion.reading.relation is Relation.EQUAL:
        return Holdback(f"it may not be meant exactly (“{found.words}”)")
    return None


@HOLDBACKS.add("altered-in-words", is_cue=True)
def _altered(suspicion: Suspicion) -> Holdback | None:
    """The text changes an earlier formula in words, and keeps its name."""
    found = suspicion.step.chain.item.cue("altering", "paragraph")
    if found and any(fact.chain and names(fact.value) for fact in suspicion.reading.facts):
        return Holdback(f"the text may have changed a definition (“{found.words}”)")
    return None


@HOLDBACKS.add("special-property", is_cue=True)
def _special(suspicion: Suspicion) -> Holdback | None:
    """The text names a property that makes more things equal than the letters show.

    To excuse the sign of one term among several, it would have to make that term zero.
    None excuses a lost logarithm.
    """
    found, fix = suspicion.cue("special"), suspicion.fix
    if fix and fix.edit.slip is Slip.LOGARITHM:
        return None
    if fix and fix.edit.slip is Slip.SIGN and fix.row is suspicion.step.right:
        whole = fix.edit.part.parent
        if whole and whole.kind == "sum" and len(whole.children) > 1:
            return None
    return Holdback(f"it may rest on what only the text says (“{found.words}”)") if found else None
