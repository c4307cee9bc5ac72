"""LaTeX to PDF, with the TeX on the PATH."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from derivations.errors import InputError

_ENGINES = {
    "en": ("pdflatex", "texlive-latex-recommended"),
    "ja": ("lualatex", "texlive-latex-recommended texlive-luatex texlive-lang-japanese"),
}
# LuaLaTeX's first run builds its font cache, which can take minutes.
_TIME_LIMIT = 600


def require_engine(language: str) -> str:
    """The path of the TeX program for this language."""
    engine = _ENGINES[language][0]
    path = shutil.which(engine)
    if path is None:
        raise InputError(f"a PDF needs {engine}, which is not on the PATH. {_advice(language)}")
    return path


def compile_pdf(source: str, language: str) -> tuple[bytes, str]:
    """The PDF, and TeX's log."""
    engine = require_engine(language)
    options = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
    with tempfile.TemporaryDirectory(prefix="derivations-") as folder:
        Path(folder, "document.tex").write_text(source, encoding="utf-8")
        try:
            run = subprocess.run(
                [engine, *options, "document.tex"],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{Path(engine).name} took over {_TIME_LIMIT} s") from None
        pdf = Path(folder, "document.pdf")
        if run.returncode or not pdf.exists():
            raise InputError(_failure(Path(engine).name, run.stdout + run.stderr, language))
        return pdf.read_bytes(), run.stdout


def _failure(engine: str, log: str, language: str) -> str:
    error = re.search(r"^! ?(.+)", log, re.MULTILINE)
    cause = (error[1] if error else log.strip().rpartition("\n")[2]).rstrip(". ")
    if "Unicode character" in cause:
        where = "the title, a name or a note"
        return f"{engine} cannot set a letter in {where} ({cause}); for Japanese, use `ja`"
    return f"{engine} failed: {cause}. {_advice(language)}"


def _advice(language: str) -> str:
    return (
        f"On Debian or Ubuntu, run `sudo apt install {_ENGINES[language][1]}`; elsewhere, install "
        "TeX Live or MacTeX. Or write .html, which needs no TeX"
    )
