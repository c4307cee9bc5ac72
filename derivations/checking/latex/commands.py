"""The command table: what each command is to the parser."""

from __future__ import annotations


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


# The usual spelling of each sign, and the others that print the same.
_SPELLINGS = {
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\le": r"\leq \leqslant \leqq \eqslantless ≤ ≦ ⩽",
    r"\ge": r"\geq \geqslant \geqq \eqslantgtr ≥ ≧ ⩾",
    r"\ne": r"\neq ≠",
    "<": r"\lt",
    ">": r"\gt",
    "-": "− –",
    "*": r"\ast \star ∗",
    "/": r"\div ÷",
    "|": r"\vert",
    ",": "、",
    ".": "。",
    ":": r"\colon \vcentcolon",
    "'": r"′ ’ \prime",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "_": r"\_",
    r"\|": r"\Vert \parallel ‖ ∥",
    r"\mid": "∣",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots \vdots \ddots … ⋯",
    r"\to": r"\rightarrow \longrightarrow → \rightsquigarrow \leadsto",
    r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒ ∴",
    r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow ⇔",
    ":=": r"\coloneqq \coloneq \Coloneqq \colonequals \triangleq \defeq \eqdef ≔ ≜",
    "=:": r"\eqqcolon \eqcolon \equalscolon ≕",
    r"\cdot": r"· ⋅ \cdotp",
    r"\times": "×",
    r"\otimes": "⊗",
    r"\propto": r"∝ \varpropto",
    r"\approx": r"≈ ≃ ≅ ≒ \simeq \cong \approxeq \thickapprox \fallingdotseq",
    r"\equiv": "≡",
    r"\cap": "∩",
    r"\cup": r"∪ \sqcup \uplus",
    r"\exists": r"\exist ∃",
    r"\wedge": "∧",
    r"\vee": "∨",
    r"\land": r"\&",
    r"\neg": r"\lnot ¬",
    r"\emptyset": r"\varnothing ∅",
    r"\odot": "⊙",
    r"\dagger": r"\dag †",
    r"\bmod": r"\mod",
    r"\sim": "∼",
    r"\in": "∈",
    r"\pm": "±",
    r"\infty": "∞",
    r"\partial": "∂",
    r"\nabla": r"∇ \triangledown \bigtriangledown",
    r"\Delta": r"\triangle \bigtriangleup",
    r"\perp": r"\bot ⊥ ⫫ \indep \independent \Perp \upmodels",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\int": "∫",
    r"\sqrt": "√",
    r"\top": r"\intercal ⊤",
    r"\setminus": r"\backslash",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\bar": r"\overline",
    r"\mathbf": r"\boldsymbol \bm \pmb \bold \mathbfit \symbf \textbf \vec \overrightarrow",
    r"\mathcal": r"\mathscr",
    r"\mathbb": r"\Bbb \mathds \mathbbm",
    r"\mathrm": r"\operatorname \mathsf \mathit \mathtt \mathop \mathup",
    r"\text": r"\textrm \textit \textsf \textnormal \textup \texttt \textsc \mbox \hbox \emph",
    r"\overset": r"\stackrel",
    r"\quad": r"\qquad \hfill",
    r"\,": r"\; \: \> ~ \thinspace \medspace \thickspace \enspace \space",
    "\\\\": r"\cr \newline",
}
SPELLINGS = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}

GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda"
    " mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta"
    " Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar"
)
SPELLINGS |= {r"\up" + name[1:]: name for name in GREEK if name.islower()}
SPELLINGS |= {r"\var" + name[1:]: name for name in GREEK if not name.islower()}
FUNCTIONS = commands(
    "exp ln log lg sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan det Pr max min"
    " sup inf arg dim tr Tr erf argmin argmax gcd deg ker Re Im liminf limsup"
)
NOT_IN_LATEX = commands("tr Tr erf argmin argmax")
SIGNS = commands(
    "% # sum prod int iint iiint lim partial nabla infty dots top bullet emptyset neg dagger"
    " bigcup bigcap"
)
ACCENTS = commands("hat bar tilde dot ddot check breve underline")
FONTS = commands("mathbf mathcal mathbb mathfrak mathrm")
RELATIONS = commands(
    "propto approx sim le ge ne in notin equiv subset subseteq supset supseteq to ll gg succ"
    " succeq prec preceq perp mapsto leftarrow gets doteq asymp lesssim gtrsim uparrow downarrow"
    " nearrow searrow"
) | {"=", ":=", "=:", "<", ">"}
CONNECTIVES = commands("implies iff Leftarrow forall exists wedge vee land lor because") | {":"}
# `∧` and `∨` may also stand between numbers.
AND, OR = (r"\land", r"\wedge"), (r"\lor", r"\vee")
PRODUCTS = commands("cdot times otimes odot oplus circ cap cup setminus") | {"/", "*"}
SUMS = frozenset(["+", "-", r"\pm", r"\mp"])

OPENERS = commands("{ langle lfloor lceil") | {"(", "[", "{"}
CLOSERS = commands("} rangle rfloor rceil") | {")", "]", "}"}
BARS = {
    r"\lvert": ("|", "open"),
    r"\rvert": ("|", "close"),
    r"\lVert": (r"\|", "open"),
    r"\rVert": (r"\|", "close"),
}
SIZES = commands("big Big bigg Bigg bigm Bigm biggm Biggm middle")
LEFT_SIZES = commands("left mleft bigl Bigl biggl Biggl")
RIGHT_SIZES = commands("right mright bigr Bigr biggr Biggr")
INVISIBLE = commands(
    "! displaystyle textstyle scriptstyle limits nolimits nonumber notag qedhere allowbreak strut"
    " mathstrut small large Large normalsize footnotesize hline relax displaybreak qed square"
    " blacksquare checkmark scriptscriptstyle nolinebreak boldmath mit $"
)
# Commands that take one argument and print none of it, or print it as it is.
DISCARDING = commands("hphantom vphantom phantom vspace color textcolor require mspace")
WRAPPING = commands(
    "boxed underbrace overbrace cancel bcancel xcancel smash mathclap mathrel mathbin mathord"
    " lefteqn ensuremath substack shoveleft shoveright mathopen mathclose mathinner mathpunct"
)
REFERENCES = commands("eqref ref cref Cref autoref cite")
# Environments that only lay out rows, with the number of arguments that each takes.
ROW_ENVIRONMENTS = dict.fromkeys(
    commands("equation align aligned eqnarray split gather gathered multline multlined flalign")
    | commands("displaymath subequations dmath"),
    0,
) | dict.fromkeys(commands("alignat alignedat IEEEeqnarray"), 1)
# Words that people type without a backslash. The first few could also be products of letters.
BEFORE_BRACKETS = (
    *("tr", "Tr", "diag", "var", "cov", "KL", "max", "min", "sign", "sgn", "vec"),
    *("SD", "SE", "Bin", "Ber", "Exp", "Dir", "Cor", "dexp"),
)
BARE_WORDS = (
    *("exp", "log", "ln", "sin", "cos", "tanh", "tan", "det", "erf", "Var", "Cov", "Gam", "Beta"),
    *("argmin", "argmax", "softmax", "sigmoid", "logit", "trace", "Pr"),
)
# Abbreviations that are one name wherever they stand. `SS` is one if it has a subscript.
ACRONYMS = (
    "SS[ERTBW]|[ERT]SS|MS[ERBW]|RMSE|MSPE|MAE|[ABD]IC|ELBO|VIF|AUC|[TF][PN]R|FDR|MLE|MAP|[OGW]LS"
    "|[CT]?VaR|ReLU"
)
# How many arguments a command takes.
ARITY = {r"\frac": 2, r"\binom": 2, r"\sqrt": 1} | dict.fromkeys(ACCENTS, 1)
INFIX = commands("over choose atop")
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\cal": r"\mathcal", r"\sf": r"\mathrm"}
FONT_SWITCHES |= dict.fromkeys(commands("it tt"), r"\mathrm")

# Every command that is understood without a definition.
KNOWN = frozenset().union(
    *(SPELLINGS, SPELLINGS.values(), GREEK, FUNCTIONS, SIGNS, FONTS, RELATIONS, CONNECTIVES),
    *(PRODUCTS, SUMS, OPENERS, CLOSERS, BARS, SIZES, LEFT_SIZES, RIGHT_SIZES, INVISIBLE),
    *(DISCARDING, WRAPPING, REFERENCES, ARITY, INFIX, FONT_SWITCHES),
    commands("begin end label tag intertext shortintertext underset not pmod hspace xrightarrow"),
)
