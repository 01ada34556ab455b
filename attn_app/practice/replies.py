"""Inputs for the browser, and a verdict on what comes back. A reply may be anything."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from attn_app.practice.demos import demos
from attn_core.support.arrays import Array
from attn_course.judge import EXERCISES, Result, Verdict, give_verdict, make_cases, run_case, wire
from attn_course.judge.compare import as_outputs
from attn_course.judge.types import STOPS

MAX_REPLY = 2_000_000


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    printed: str
    table: Array | None  # on the real sentence, if the result could make one


@cache
def cases_for_browser(name: str) -> str:
    cases = [*make_cases(name), demos()[name][0]]
    return wire.dumps([[list(case.args), dict(case.kwargs)] for case in cases]).decode()


@cache
def right_table(name: str) -> Array:
    case, table = demos()[name]
    return table(run_case(EXERCISES[name].reference, case).value)


def judge_reply(name: str, reply: object) -> Outcome:
    cases = make_cases(name)
    loading, *entries = _entries(reply, count=len(cases) + 2)
    *results, demo = map(_result, entries)
    verdict = give_verdict(name, cases, results)
    shown = cases.index(verdict.findings[0].case) if verdict.findings else 0
    failure = f"{loading['error']}: {loading.get('detail', '')}\n" if loading.get("error") else ""
    parts = loading.get("printed", ""), failure, entries[shown].get("printed", "")
    return Outcome(verdict, "".join(_text(part, 2000) for part in parts), _table(name, demo))


def _entries(reply: object, count: int) -> list[dict[str, Any]]:
    """The first is for loading the code, and the last for the real sentence."""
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
    return value[:limit].encode(errors="replace").decode() if isinstance(value, str) else ""


def _result(entry: dict[str, Any]) -> Result:
    after = entry["after"] if isinstance(entry.get("after"), list) else ()
    error = _text(entry.get("error"), 100) or None
    return Result(entry.get("value"), after, error, _text(entry.get("detail"), 1000))


def _table(name: str, result: Result) -> Array | None:
    exercise, (case, table) = EXERCISES[name], demos()[name]
    theirs = as_outputs(exercise, result.value)
    ours = as_outputs(exercise, run_case(exercise.reference, case).value) or []
    if theirs is None or [part.shape for part in theirs] != [part.shape for part in ours]:
        return None
    with np.errstate(all="ignore"):
        return table(theirs if exercise.outputs else theirs[0])
