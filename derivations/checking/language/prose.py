"""The words that the reader listens for. In other languages it goes by the formulas alone."""

from __future__ import annotations

import re

# What stands in for a formula in the prose around it.
FORMULA = "□"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MARKUP = re.compile(r"\]\([^()\s]*\)|<br\s*/?>|\\(?:emph|textbf|textit|noindent|item)\b|[\[\]*_~]")
SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)(?<!i\.d)[.!?](?=\s|$)|。|\n\s*\n")
REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\{([^}]*)\}|\((\d+(?:\.\d+)*[a-z]?)\)")

_THEOREMS = "theorem|lemma|proposition|corollary|claim|thm|prop"
_EXERCISES = "exercise|problem|example|aufgabe|beispiel|exercice"
_TITLE_END = r"\b[ \d.]*(?:\([^)]*\))?[*_]*[:.*]"
LANDMARK = re.compile(
    rf"(?P<theorem>\\begin\{{(?:{_THEOREMS})\*?\}}|^\W{{0,6}}(?:{_THEOREMS}){_TITLE_END}"
    rf"|\{{(?:prf:)?(?:{_THEOREMS})\}}|^\W{{0,6}}(?:定理|補題|命題))"
    rf"|(?P<exercise>\\begin\{{(?:{_EXERCISES})\*?\}}|^\W{{0,6}}(?:{_EXERCISES}){_TITLE_END}"
    r"|^\*\*\d+[.)])"
    r"|(?P<proof>\\begin\{proof\}|^\W{0,6}(?:proof\b[*_]*[:.*]|証明)|\{(?:prf:)?proof\})"
    rf"|(?P<stated>\\end\{{(?:{_THEOREMS})\*?\}})"
    r"|(?P<proved>\\end\{(?:proof|example|solution)\}|\\qed\b|∎|q\.e\.d)",
    re.IGNORECASE | re.MULTILINE,
)
THEOREM_HEADING = _words(
    rf"\W*(?:\\\w+\*?\{{)?(?:(?P<theorem>(?:{_THEOREMS})\b)|(?P<exercise>(?:{_EXERCISES})\b)"
    r"|(?P<proof>(?:proof|solution)\b))"
)
LABEL = re.compile(r"\\label\{([^}]*)\}")
PROOF_OF = re.compile(r"\s*\[[^\]]*ref\{([^}]*)\}")
GOAL = _words(
    r"(?:(?:^\W*|\bto |\bwe (?:will |shall |now )?)(?:prove|show|verify|claim)(?: that)?"
    r"|\b(?:not true|false|wrong|incorrect) that|\bmistake(?: is)?)\W*$"
)
GOAL_AFTER = _words(r"\s*(?:である)?(?:こと)?を(?:示せ|証明せよ)")
PREMISE = _words(
    r"\W*(?:(?:moreover|further\w*|also|additionally|now|and|we)\W+)*"
    r"(?:let|assume|suppose|consider|given|define|denote|if|under|for|here|write|put)\b"
)
CONCLUSION = _words(r"\bthen\b|このとき|ならば")
WHERE = _words(
    r"\W*(?:where|with|in which|such that|here|wobei|où|donde)\b|\W*(?:ただし|但し|ここで|其中)"
)
DEFINING = _words(
    r"\b(?:(?:re)?defin\w+|let|set|setting|put|denot\w+|choos\w+|take|now|instead|case|if|for|when"
    r"|call\w*|authors)\b|定義|とお[くき]|と置"
)
PROVISO = re.compile(r"\W*(?:for|if|when|whenever|provided)\b")
RANGE_FOLLOWS = re.compile(r"[\s,]*(?:for|if|when|whenever|where|with)(?: all| every)?\s*|\s*[(（]")
REDEFINING = _words(r"\b(?:let|(?:re)?define|now set|instead)\b|とお[くき]|と置")
FOR_ALL = _words(r"\b(?:all|every|each|any)\b|すべて|全て|任意|各")
CONDITION = _words(r"\b(?:if|case)\b|場合")
OTHERWISE = _words(r"(?:^|[.;]\s+)\s*(?:otherwise|if not|in the other case)\b|そうでない|それ以外")
NEXT_CASE = _words(
    r"(?:^|\n)\s*\(?\d[.)] |\botherwise\b|\b(?:remaining|general|other|next) case"
    r"|\bin general\b|一般に"
)
CASE = _words(r"\b(?:if|case|when(?:ever)?|otherwise)\b|場合|ならば")
# An equation that is imposed, not derived.
IMPOSING = _words(
    r"\b(?:assum\w+|suppos\w+|satisf\w+|solv\w+|solution|requir\w+|condition|constraint|such that"
    r"|if|iff|set|setting|equat(?:e|ing)|look for|find|subject to|let|defin\w+|model|hypothesis"
    r"|when\w*|want|need|must|impos\w+|given|consider|wrong|false|incorrect|mistake"
    r"|cross|intersect)\b|仮定|満た|とする|解く|条件"
)
# A fact that only the prose states.
ASSUMING_MORE = _words(
    r"\b(?:because|since|due to|orthogonal|orthonormal|idempotent|commut\w+|independen\w+"
    r"|uncorrelated|centred|centered|normali[sz]ed|unbiased|approximat\w+|neglect\w*|drop\w*"
    r"|ignor\w+|modulo|sums? to|unit|zero|uniform|flat)\b|独立|近似|無視"
)
APPEALING = _words(
    r"\b(?:using|use[sd]?|by|from|recall\w*|appl\w+|substitut\w+|plug\w*|insert\w*)\b|代入|"
    + ASSUMING_MORE.pattern
)
INDEPENDENT = _words(r"(?<!not )\bindependent(?:ly)?\b(?! of)|\bi\.?i\.?d\b|独立")
VARYING = _words(
    r"(?:function of|free of|independent of|not (?:depend(?:ing|ent)? on|involv\w+|contain\w*)"
    r"|constant (?:in|with respect to|w\.r\.t\.?))\s*$"
)
VARYING_AFTER = _words(
    r"\s*(?:に(?:は)?(?:関わらない|関係ない|依存しない|よらない|依らない)|を含まない|の関数)"
)
COPULA = _words(r"\s*(?:be|is|are|denotes?|being|as)\b|\s*[はをが]")

_TRAITS = {
    "matrix": r"matri(?:x|ces)|triangular(?! (?:distr|dens|num|kern))"
    r"|transition kernel|change of basis|行列",
    "oblong": r"(?<!square )(?<!invertible )\b(?:design|data|feature|rectangular|tall) matri"
    r"|計画行列",
    "vector": r"vectors?\b|ベクトル",
    "identity": r"identity|unit matri|単位行列",
    "symmetric": r"symmetric|対称",
    "positive-definite": r"positive[- ]definite|正定値"
    r"|(?<!cross-)(?:covariance|precision|correlation) (?:matri|structure)",
    "diagonal": r"diagonal matri|対角行列",
    "random": r"random (?:variable|vector|matri)|確率変数",
    "constant": r"\bconstants?\b|\bfixed\b|non-?random|deterministic|定数",
    "integer": r"integers?\b|natural number|整数|自然数",
    "positive": r"(?<!non-)\bpositive\b(?![- ](?:semi|definite))|正の|natural number",
    "non-negative": r"non-?negative|非負",
    "negative": r"(?<!non-)\bnegative\b(?![- ](?:semi|definite|binomial|log))|(?<!非)負の数",
    "complex": r"\bcomplex\b|複素数",
    "general": r"\b(?:any|arbitrary|general|square|rotation|orthogonal|triangular|invertible"
    r"|transition|stochastic|change of basis|permutation|jacobian|adjacency)\b",
    "function": r"\bfunctions?\s*$",
    "real": r"\breal\b|実数",
    "scalar": r"\bscalars?\b|スカラー",
    "independent": INDEPENDENT.pattern,
}
_TRAIT_PATTERNS = {trait: _words(pattern) for trait, pattern in _TRAITS.items()}


_QUALIFIED = _words(
    r"\b(?:not(?: necessarily| assumed(?: to be)?)?|non|skew|anti|block|tri"
    r"|conditionally|pairwise|linearly|asymptotically)"
    r"[- ]?(?:positive[- ])?(?:symmetric|diagonal|independent|definite|positive|real)"
    r"|(?:非|歪|反)対称|条件付き独立"
)
LIKELIHOOD = _words(r"(?<!marginal )likelihood|(?<!周辺)尤度")
OTHER_ALGEBRA = _words(
    r"characteristic (?:\d|two|□)|finite field|modulo|boolean|anti-?commut|tropical"
    r"|\bxor\b|dual numbers|integer division"
)
# An equals sign that is not meant to the letter.
INEXACT = _words(
    r"\bup to (?:an? |the )?(?:sign|normali|constant|factor|scal|terms|order)\w*|\babsorb\w*"
    r"|\brescal\w+|\bto (?:first|second|leading|lowest) order|\bfor (?:large|small)\b"
    r"|\bapproximat(?:ely|ion|ing)|\bneglect\w*|\bnegligibl\w+|\bis (?:rare|small|large)\b"
    r"|continuity correction|\bround(?:ing|ed)\b|\bin (?:per ?cent|thousands|millions|decibels)"
    r"|line to line|asymptotically|近似"
)
# A property that makes more things equal than the letters show.
SPECIAL = _words(
    r"\b(?:are|is) (?:binary|even|odd|fair|linear|negative(?! [a-z])|undirected|a permutation)\b"
    r"|\bfor (?:even|odd)\b|plus or minus one|values (?:0|zero) (?:and|or) (?:1|one)|\bindicator\b"
    r"|symmetric (?:about|around)|same law|negative root|to the left of|periodic|martingale"
    r"|homos[ck]edastic\w*|stationar(?:ity|y process)|balanced design|\bvanish\w*"
    r"|starts at|\broots? of\b|indifferent|to balance|evaluat\w+ at the|偶関数|奇関数"
)
BRANCH = _words(
    r"\b(?:if|case|when\w*|otherwise|part|for an?|without loss|wlog|larger|smaller|order)\b"
    r"|場合|ならば"
)
SYMMETRIC = _words(r"(?<!non-)\bsymmetric|covariance matri|correlation matri|\bgram\b|対称")
IDENTICAL = _words(r"\bi\.?i\.?d\b|identically distributed|same distribution|同一の?分布")
# A result for a model other than the one that was stated.
OTHER_MODEL = _words(
    r"\b(?:approximat\w+|had we|would|instead|if|in the limit|censor\w+|truncat\w+)\b|近似"
    r"|(?:['’]s?|□|jeffreys|flat|uniform|improper|different|another) +prior"
)
DENSITY = _words(r"\bdensit(?:y|ies)\b|\bp\.?d\.?f\b|\bzero (?:elsewhere|otherwise)|密度")
BASE_TEN = _words(r"\bbase[- ](?:10|ten)\b|common logarithm|常用対数")
KRONECKER = _words(r"kronecker|クロネッカー")
RATE = _words(r"\brate\b|レート")
BASE_TWO = _words(r"\bbase[- ](?:2|two)\b")
BITS = _words(r"\bbits\b|ビット")


def cleaned(text: str) -> str:
    """Prose without its markup. References keep their spelling."""
    parts = re.split(r"(\\\w*ref\{[^}]*\})", text)
    return "".join(part if at % 2 else _MARKUP.sub(" ", part) for at, part in enumerate(parts))


def traits(phrase: str) -> set[str]:
    """What a phrase such as "a real symmetric matrix" says. A qualified trait is no trait."""
    plain = _QUALIFIED.sub(" ", phrase)
    found = {trait for trait, pattern in _TRAIT_PATTERNS.items() if pattern.search(plain)}
    return found | {"general"} if plain != phrase else found


def references(text: str) -> list[str]:
    found = (label or number for label, number in REFERENCE.findall(text))
    return [label.strip() for labels in found for label in labels.split(",")]
