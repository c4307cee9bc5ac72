"""What each diagnostic's code means, and what to do about it."""

from typing import NamedTuple


class Code(NamedTuple):
    meaning: str
    advice: str


_SUPPLY_A_FACT = (
    "If the step rests on a fact that the text does not state, add a comment such as "
    "`derivations: assume x > 0`. `derivations: ignore` passes over a display."
)
CODES = {
    "wrong-step": Code(
        "The step is false: there is a counterexample.", f"Correct the row. {_SUPPLY_A_FACT}"
    ),
    "wrong-result": Code(
        "A stated result contradicts the document's own model or proof.",
        f"Correct the result, or the model above it. {_SUPPLY_A_FACT}",
    ),
    "suspect-step": Code(
        "One small edit would prove the step, but the text may excuse it as it stands.",
        f"See whether the edit is what was meant. {_SUPPLY_A_FACT}",
    ),
    "missing-const": Code(
        "A row is right only up to a constant, and does not say so.", "Add `+ const.` to the row."
    ),
    "misspelt-const": Code("A word was read as `const.`", "Correct its spelling."),
    "missing-condition": Code(
        "A density depends on the data, but is not written as conditional on them.",
        "Write the data after the conditioning bar.",
    ),
    "bad-directive": Code("A `derivations:` comment cannot be read.", "Correct the comment."),
    "unused-ignore": Code("An `ignore` comment is no longer needed.", "Delete the comment."),
    "unbalanced-math": Code(
        "A formula is never closed, or has an unpaired brace, `\\left` or `\\begin`.",
        "Close it. Until then its steps may not be checked.",
    ),
    "unbalanced-bracket": Code(
        "A bracket in a display has no partner, so the row was read by a guess.",
        "Close or delete the bracket.",
    ),
    "unclosed-comment": Code(
        "A comment, verbatim block or code chunk hides the rest of the file.",
        "Close the comment or block.",
    ),
    "unread-include": Code(
        "An included file is missing, outside the project, or includes itself.",
        "Correct the name, or put `derivations.toml` in a folder that holds both files.",
    ),
    "unread-overlay": Code(
        "An overlay with an `=` is not on its formula's last slide, and is not checked.",
        "To have it checked, give it a formula of its own.",
    ),
    "undefined-command": Code(
        "Steps were not read, because they use commands that nothing defines.",
        "Name the file that defines them in `derivations.toml`: macros = ['macros.tex']",
    ),
    "lost-step": Code(
        "A step took too much work, time or memory, or its worker died.",
        "Split the step. For time or memory, raise `step-seconds` or `memory-mb` in the settings.",
    ),
    "unread-formula": Code(
        "The checker failed on a formula, and checked the document without it.",
        "Split the formula. If the message speaks of an internal error, please report it.",
    ),
}


def title(code: str) -> str:
    return code.replace("-", " ").capitalize()


def describe(code: str) -> Code:
    return CODES.get(code, Code(f"{title(code)}.", "The message says what is wrong."))
