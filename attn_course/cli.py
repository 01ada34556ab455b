"""The `attn-course` command."""

import argparse
import io
import locale
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from attn_course.check import check_file
from attn_course.errors import Refusal
from attn_course.language import LANGUAGES
from attn_course.runner.worker import Rules

MAX_SECONDS = 600


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow console should not stop the report
    options = _parser().parse_args(argv)
    try:
        return int(options.run(options))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="attn-course", description="Attention Lab's exercises.")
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
        type=_seconds,
        default=Rules.seconds,
        metavar="SECONDS",
        help="time allowed for one call (default: %(default)s)",
    )
    check.set_defaults(run=lambda o: check_file(o.file, o.json, o.lang, _system_lang(), o.timeout))
    return parser


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= MAX_SECONDS:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a number above 0 and up to {MAX_SECONDS}")


def _system_lang() -> str:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith("ja") else "en"
