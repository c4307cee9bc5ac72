"""`derivations check`: its arguments. The work is in `_checking`, which `--help` need not load."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


class Format(StrEnum):
    FULL = "full"
    CONCISE = "concise"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def command(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH", help="Files and folders, or - for standard input."),
    ] = None,
    format: Annotated[Format, Option(help="How to show what is found.")] = Format.FULL,
    explain: Annotated[
        str | None,
        Option(metavar="FILE:LINE", help="Show how the steps on a line were read and decided."),
    ] = None,
    show_unknown: Annotated[
        bool, Option("--show-unknown", help="List each undecided step, with the reason.")
    ] = False,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Also write the text, with verdicts, to a page."),
    ] = None,
    diff: Annotated[bool, Option("--diff", help="Show the fixes as a patch.")] = False,
    fix: Annotated[bool, Option("--fix", help="Apply the fixes, and check again.")] = False,
    unsafe_fixes: Annotated[
        bool,
        Option("--unsafe-fixes", help="With --diff or --fix, also the fixes that are guesses."),
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Check again whenever a file is saved.")] = False,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Pass over the findings that this file lists.")
    ] = None,
    write_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Record today's findings as a baseline.")
    ] = None,
    min_decided: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SHARE", help="Fail if a smaller share of steps is decided."),
    ] = None,
    stdin_filename: Annotated[
        Path | None, Option(metavar="FILE", help="The name, and so the format, of standard input.")
    ] = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", min=1, metavar="N", help="Workers; by default, one a core."),
    ] = None,
    no_cache: Annotated[
        bool, Option("--no-cache", help="Neither read nor write the cache.")
    ] = False,
    # For .pre-commit-hooks.yaml, which is released with this code.
    as_hook: Annotated[bool, Option("--as-hook", hidden=True)] = False,
) -> None:
    """Check the derivations in Markdown, LaTeX and notebooks."""
    from derivations.checking.runner.discovery import is_empty
    from derivations.cli._checking import Invocation, carry_out

    if as_hook:
        # A floor is about the whole book, and nobody asked for an empty file to be checked.
        min_decided, paths = 0, [path for path in paths or () if not is_empty(path)]
        if not paths:
            return
    invocation = Invocation(
        paths=tuple(paths or ()),
        format=format,
        explain=explain,
        show_unknown=show_unknown,
        page=report,
        watch=watch,
        baseline=baseline,
        new_baseline=write_baseline,
        min_decided=min_decided,
        stdin_filename=stdin_filename,
        jobs=jobs,
        cache=not no_cache,
        diff=diff,
        fix=fix,
        unsafe_fixes=unsafe_fixes,
    )
    raise typer.Exit(carry_out(invocation))
