"""Encode the cases for the browser, and judge its reply, which may hold anything."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from attn_app.practice.demos import demo_of, student_table
from attn_core.support.arrays import Array
from attn_course.judge import Result, Verdict, give_verdict, make_cases, wire
from attn_course.judge.types import STOPS

MAX_REPLY = 2_000_000
MAX_PRINTED = 2000


@dataclass(frozen=True)
class PracticeResult:
    """What the page shows after one press of Run."""

    verdict: Verdict
    printed: str  # by the student's code, as it loaded and for one case
    table: Array | None  # on the real sentence, if the result could make one


@cache
def cases_for_browser(name: str) -> str:
    """Return the calls that the browser is to make, encoded: the judge's cases, then the demo."""
    calls = [[list(case.args), dict(case.kwargs)] for case in make_cases(name)]
    calls.append([list(demo_of(name).args), {}])
    return wire.dumps(calls).decode()


def judge_reply(name: str, reply: object) -> PracticeResult:
    """Judge what the browser sent back. A malformed reply gets a verdict too."""
    cases = make_cases(name)
    loading, *entries = _entries(reply, count=len(cases) + 2)
    *results, demo = map(_result, entries)
    verdict = give_verdict(name, cases, results)

    printed = _text(loading.get("printed"), MAX_PRINTED)
    if loading.get("error"):
        printed += _text(f"{loading['error']}: {loading.get('detail', '')}\n", MAX_PRINTED)
    shown = cases.index(verdict.findings[0].case) if verdict.findings else 0
    printed += _text(entries[shown].get("printed"), MAX_PRINTED)
    return PracticeResult(verdict, printed, student_table(name, demo.value))


def _entries(reply: object, count: int) -> list[dict[str, Any]]:
    """Return a reply's entries: one for loading the code, one for each case, one for the demo."""
    why = reply if isinstance(reply, str) and reply in STOPS else "not_plain"
    if isinstance(reply, str) and len(reply) <= MAX_REPLY:
        try:
            entries = wire.loads(reply.encode())
            if isinstance(entries, list) and [type(entry) for entry in entries] == [dict] * count:
                return entries
        except ValueError:
            pass
    return [{}, *[{"error": why}] * (count - 1)]


def _text(value: object, limit: int) -> str:
    """Return a string cut to the limit and safe to encode, or "" for anything else."""
    return value[:limit].encode(errors="replace").decode() if isinstance(value, str) else ""


def _result(entry: dict[str, Any]) -> Result:
    after = entry["after"] if isinstance(entry.get("after"), list) else ()
    error = _text(entry.get("error"), 100) or None
    return Result(entry.get("value"), after, error, _text(entry.get("detail"), 1000))
