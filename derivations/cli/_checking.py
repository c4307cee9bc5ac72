"""`derivations check` at the terminal: standard input, progress, output and the exit status."""

from __future__ import annotations

import os
import re
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from derivations.checking.findings import Step
from derivations.checking.report import machine, sarif, text
from derivations.checking.report.result import Report, counted, locate
from derivations.checking.runner.baseline import write_baseline
from derivations.checking.runner.changes import wait_for_change
from derivations.checking.runner.discovery import Target, find_targets, shared_settings, text_target
from derivations.checking.runner.fixing import Plan, plan_fixes
from derivations.checking.runner.pool import Pool, available_cores
from derivations.checking.runner.run import Run, cache_folder, judged
from derivations.checking.runner.settings import Settings
from derivations.checking.sources import size_limit
from derivations.cli._progress import progress
from derivations.errors import InputError
from derivations.files import decode, replace_file

STDIN = Path("-")
# The bytes of standard input, under the name that it goes by; empty if it is not read.
Piped = dict[str, bytes]
_FOR_PEOPLE = {"full": text.full, "concise": text.concise}
_FOR_PROGRAMS = {"json": machine.as_json, "github": machine.as_github, "sarif": sarif.as_sarif}
_POSITION = re.compile(
    r"(?P<path>.+?)(?::cell[ _]?(?P<cell>\d{1,9}))?:(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
)


@dataclass(frozen=True)
class Invocation:
    paths: tuple[Path, ...]
    format: str
    explain: str | None
    show_unknown: bool
    page: Path | None
    watch: bool
    baseline: Path | None
    new_baseline: Path | None
    min_decided: float | None
    stdin_filename: Path | None
    jobs: int | None
    cache: bool
    diff: bool
    fix: bool
    unsafe_fixes: bool


def carry_out(asked: Invocation) -> int:
    """Check, print, and return the exit status."""
    asked = _validated(asked)
    with Pool(asked.jobs or available_cores()) as pool:
        if asked.watch:
            _watch(asked, pool)
        report = _check_and_show(asked, pool)
    return 2 if report.unreadable else 0 if report.ok else 1


def _validated(asked: Invocation) -> Invocation:
    if asked.explain:
        path = Path(_position(asked.explain)["path"])
        asked = replace(asked, paths=asked.paths or (path,))
    if not asked.paths:
        raise InputError("name a file or folder to check, as in `derivations check notes.md`")
    if asked.watch and (STDIN in asked.paths or asked.new_baseline):
        raise InputError("--watch goes with neither standard input nor --write-baseline")
    if asked.diff or asked.fix:
        if asked.diff and (asked.fix or asked.format in _FOR_PROGRAMS):
            raise InputError("--diff goes with neither --fix nor a --format for programs")
        if asked.watch or asked.explain or asked.new_baseline:
            raise InputError(
                "--diff and --fix go with none of --watch, --explain, --write-baseline"
            )
        if STDIN in asked.paths and len(asked.paths) > 1:
            raise InputError("with --diff or --fix, standard input must be the only document")
    elif asked.unsafe_fixes:
        raise InputError("--unsafe-fixes goes with --diff or --fix")
    if asked.page and asked.page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a page, so its name must end in .html: {asked.page}")
    return asked


def _watch(asked: Invocation, pool: Pool) -> None:
    while True:
        began, read = time.time(), []
        if sys.stdout.isatty():
            print("\x1b[2J\x1b[H", end="")
        try:
            if baseline := _settings(asked).baseline:
                read.append(baseline)
            read += [Path(source.path) for source in _check_and_show(asked, pool).sources]
        except InputError as error:
            _complain(str(error))
        print("Watching for changes; Ctrl-C stops.", file=sys.stderr, flush=True)
        wait_for_change(asked.paths, read, since=began)


def _check_and_show(asked: Invocation, pool: Pool) -> Report:
    settings = _settings(asked)
    piped = _standard_input(asked.stdin_filename or Path("<stdin>")) if STDIN in asked.paths else {}
    run, targets, report = _check(asked, pool, settings, piped)
    output = sys.stdout
    if asked.diff or asked.fix:
        plan = plan_fixes(judged(report, settings), unsafe=asked.unsafe_fixes, piped=piped)
        if asked.diff:
            _show_diff(plan)
            output, refusals = sys.stderr, plan.refusals
        else:
            piped, refusals = _apply(plan, piped)
            if plan.revisions:
                run, targets, report = _check(asked, pool, settings, piped)
            for data in piped.values():
                sys.stdout.buffer.write(data)
                output = sys.stderr
        report = replace(report, unreadable=(*report.unreadable, *refusals))
    for cause in report.unreadable:
        _complain(cause)
    if asked.new_baseline and not report.unreadable:
        findings = counted(write_baseline(asked.new_baseline, report), "finding")
        settings = replace(settings, baseline=asked.new_baseline)
        print(f"Recorded {findings} in {asked.new_baseline}.", file=sys.stderr)
    if asked.explain and report.sources:
        report = _narrowed(report, asked.explain)
    else:
        report = judged(report, settings)
    if report.sources or not report.unreadable or asked.format in _FOR_PROGRAMS:
        print(_formatted(report, asked, output), file=output, flush=True)
    if asked.page and not report.unreadable:
        from derivations.checking.report.page import as_html

        with progress() as stage:
            advance = stage("typesetting", len(report.steps) or 1)
            replace_file(asked.page, as_html(report, run.texts(targets), advance))
    if asked.watch and targets:
        run.prepare(targets)
    return report


def _check(
    asked: Invocation, pool: Pool, settings: Settings, piped: Piped
) -> tuple[Run, list[Target], Report]:
    targets = find_targets([path for path in asked.paths if path != STDIN])
    targets += [text_target(Path(name), decode(data, name)) for name, data in piped.items()]
    with progress() as stage:
        cache = cache_folder(settings) if asked.cache else None
        line = int(_position(asked.explain)["line"]) if asked.explain else None
        run = Run(pool, cache, line, stage("checking", 1), remember=asked.watch)
        return run, targets, run.check(targets)


def _show_diff(plan: Plan) -> None:
    diff = "".join(revision.diff() for revision in plan.revisions)
    if sys.stdout.isatty():
        print(text.diff_for_reading(diff, _paint(sys.stdout)), end="")
    else:
        sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))
    sys.stdout.flush()


def _apply(plan: Plan, piped: Piped) -> tuple[Piped, tuple[str, ...]]:
    """Write the files. Returns standard input as it is fixed, and why any file was left alone."""
    piped, refusals = dict(piped), list(plan.refusals)
    for revision in plan.revisions:
        try:
            if revision.path in piped:
                piped[revision.path] = revision.after.encode()
            else:
                revision.write()
        except InputError as error:
            refusals.append(str(error))
        else:
            name = text.printable(revision.path)
            print(f"Fixed {counted(revision.fixes, 'finding')} in {name}.", file=sys.stderr)
    return piped, tuple(refusals)


def _settings(asked: Invocation) -> Settings:
    settings = shared_settings(
        [asked.stdin_filename or p if p == STDIN else p for p in asked.paths]
    )
    floor = settings.min_decided if asked.min_decided is None else asked.min_decided
    return replace(settings, baseline=asked.baseline or settings.baseline, min_decided=floor)


def _standard_input(name: Path) -> Piped:
    limit = size_limit(name)
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name}: the input is past the size limit of {limit / 1e6:g} MB")
    return {str(name): data}


def _formatted(report: Report, asked: Invocation, output: TextIO) -> str:
    if asked.format in _FOR_PROGRAMS:
        return _FOR_PROGRAMS[asked.format](report)
    paint = _paint(output)
    if asked.diff:
        return "\n".join([*text.offers_of_fixes(report, paint), *text.closing_lines(report, paint)])
    if asked.explain:
        return text.explanation(report, paint)
    unknown = text.unknown_steps(report, paint) if asked.show_unknown else ()
    return "\n".join([*unknown, _FOR_PEOPLE[asked.format](report, paint)])


def _position(written: str) -> re.Match[str]:
    if position := _POSITION.fullmatch(written):
        return position
    raise InputError(f"--explain takes FILE:LINE, as in notes.md:15, not `{written}`")


def _narrowed(report: Report, written: str) -> Report:
    """The steps at FILE:LINE, and the diagnostics that concern them."""
    position = _position(written)
    file, line = os.path.realpath(position["path"]), int(position["line"])
    names = {source.path for source in report.sources if os.path.realpath(source.path) == file}

    def is_meant(step: Step) -> bool:
        wanted = [(part, position[part]) for part in ("cell", "line", "column") if position[part]]
        return all(getattr(step.place, part) == int(number) for part, number in wanted)

    in_file = [step for step in report.steps if step.place.path in names]
    steps = tuple(filter(is_meant, in_file))
    if not steps:
        nearest = min(in_file, key=lambda step: abs(step.place.line - line), default=None)
        hint = f"; the nearest is at {locate(nearest.place)}" if nearest else ""
        raise InputError(f"there is no step at {written}{hint}")
    places = {step.place for step in steps}
    diagnostics = [d for d in report.diagnostics if places.intersection((d.place, *d.steps))]
    return replace(report, steps=steps, diagnostics=tuple(diagnostics))


def _paint(output: TextIO) -> text.Paint:
    is_terminal = output.isatty() and os.environ.get("TERM") != "dumb"
    wanted = (is_terminal or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR")
    return text.coloured if wanted else text.plain


def _complain(message: str) -> None:
    print(f"error: {text.printable(message)}", file=sys.stderr)
