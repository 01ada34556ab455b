"""The `attn-course` command."""

import argparse
import io
import locale
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

from attn_core import __version__
from attn_course.check import check_file
from attn_course.classroom.course import MAX_SECONDS, Course
from attn_course.doctor import diagnose
from attn_course.errors import GraderFault, InputError
from attn_course.lms import SYSTEMS
from attn_course.runner.worker_client import WorkerLimits
from attn_course.translation import LANGUAGES, translate

_ENCODING_HELP = "of CSV files, such as cp932 or cp1252 (default: detected)"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow console should not stop the report
    options = _parser().parse_args(argv)
    try:
        return int(options.run(options) or 0)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except GraderFault as fault:
        print(fault.describe(getattr(options, "lang", None) or _system_lang()), file=sys.stderr)
        return 2
    except OSError as error:
        print(translate(_system_lang(), "run.os_error", reason=error), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="attn-course", description="Attention Lab's exercises.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = commands.add_parser(
        "check",
        help="judge the exercise functions in a notebook or script",
        epilog="Exit code: 0 all right, 1 some wrong, 2 unusable file.",
    )
    check.add_argument("file", type=Path, metavar="FILE", help="a .ipynb or .py file")
    check.add_argument("--json", action="store_true", help="print the verdicts as JSON")
    check.add_argument("--lang", choices=LANGUAGES, help="default: the notebook's language")
    check.add_argument(
        "--timeout",
        type=_up_to(MAX_SECONDS),
        default=WorkerLimits.seconds,
        metavar="SECONDS",
        help="CPU time allowed for one call (default: %(default)s)",
    )
    check.set_defaults(run=lambda o: check_file(o.file, o.json, o.lang, _system_lang(), o.timeout))

    init = commands.add_parser("init", help="make a private nbgrader course")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--lang", choices=LANGUAGES, default="en", help="default: %(default)s")
    init.set_defaults(run=lambda o: _classroom().init(o.folder, o.lang))

    release = commands.add_parser(
        "release", help="check an edited assignment and remake its notebook"
    )
    release.add_argument("assignment", metavar="ASSIGNMENT")
    release.set_defaults(run=lambda o: _classroom().make_release(_course(), o.assignment))

    grade = commands.add_parser("grade", help="grade an LMS zip or a folder, in a course folder")
    grade.add_argument("assignment", metavar="ASSIGNMENT")
    grade.add_argument(
        "source",
        type=Path,
        nargs="?",
        metavar="SOURCE",
        help="a zip, or a folder with a file or subfolder per student; "
        "without it, the work already taken in",
    )
    grade.add_argument("--roster", type=Path, metavar="TABLE", help="to list who handed in nothing")
    grade.add_argument(
        "--timestamps", type=Path, metavar="TABLE", help="students and hand-in times"
    )
    grade.add_argument("--lms", choices=sorted(SYSTEMS), help="default: recognised from the names")
    grade.add_argument("--encoding", type=_encoding, help=_ENCODING_HELP)
    grade.add_argument(
        "--date-order", choices=("dmy", "mdy", "ymd"), help="of dates such as 10/04/26"
    )
    grade.add_argument("--time-column", metavar="HEADING", help="the column of hand-in times")
    grade.add_argument("--jobs", type=_up_to(64), metavar="N", help="default: one a core, up to 8")
    grade.add_argument("--force", action="store_true", help="grade unchanged work too")
    grade.set_defaults(run=_grade)

    export = commands.add_parser(
        "export", help="fill the scores into a copy of the LMS's CSV or .xlsx file"
    )
    export.add_argument("assignment", metavar="ASSIGNMENT")
    export.add_argument("--into", type=Path, required=True, metavar="TABLE", help="from the LMS")
    export.add_argument("--output", type=Path, metavar="TABLE", help="default: in grades/")
    export.add_argument(
        "--column", metavar="HEADING", help="the column to fill, or part of its name"
    )
    export.add_argument("--out-of", type=_up_to(10_000), metavar="POINTS", help="scale the scores")
    export.add_argument("--encoding", type=_encoding, help=_ENCODING_HELP)
    export.set_defaults(
        run=lambda o: _classroom().export_scores(
            _course(), o.assignment, o.into, o.output, o.column, o.out_of, o.encoding
        )
    )

    doctor = commands.add_parser(
        "doctor",
        help="check that this machine can grade",
        epilog="Exit code: 0 if a right and a blank answer get the right scores, or else 1.",
    )
    doctor.add_argument("--lang", choices=LANGUAGES, help="default: the course's language")
    doctor.set_defaults(run=lambda o: diagnose(o.lang, _system_lang(), _classroom))
    return parser


def _grade(o: argparse.Namespace) -> None:
    course, commands = _course(), _classroom()
    inputs = commands.Inputs(
        o.source, o.roster, o.timestamps, o.lms, o.encoding, o.date_order, o.time_column
    )
    commands.grade(course, o.assignment, inputs, math.ceil(o.jobs or 0), o.force)


def _course() -> Course:
    return Course.find(Path.cwd(), _system_lang())


def _classroom() -> ModuleType:
    """Import the class-grading commands, late, because `check` needs no nbgrader."""
    # jsonschema would spend seconds on this optional parser, which notebooks do not need.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        from attn_course.classroom import commands
    except ModuleNotFoundError as error:
        raise InputError(translate(_system_lang(), "run.install", name=error.name)) from None
    return commands


def _up_to(limit: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < float(text) <= limit:
            raise argparse.ArgumentTypeError(f"give a number above 0 and up to {limit}")
        return float(text)

    return number


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError("give a name such as utf-8, cp932 or cp1252") from None
    return name


def _system_lang() -> str:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith("ja") else "en"
