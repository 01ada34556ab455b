"""Grade one submission. Test cells run here, and the student's code in a worker."""

import ast
import contextlib
import io
import os
import sys
import warnings
from dataclasses import asdict, dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any
from unittest.mock import patch

from attn_course.classroom.assignment import Paper, Part, is_import
from attn_course.classroom.course import Course
from attn_course.classroom.grading.answers import Answers, find_answers
from attn_course.classroom.grading.remote import Halt, StandIn, value_of
from attn_course.judge.feedback import Explanation, explain
from attn_course.judge.hidden_tests import remote_check, require
from attn_course.runner import sandbox
from attn_course.runner.program import parse
from attn_course.runner.student_code import StudentCode
from attn_course.runner.student_file import Work
from attn_course.runner.worker_client import Rules
from attn_course.translation import translate


@dataclass
class Outcome:
    """Of one test cell."""

    earned: float = 0
    error: str = ""  # empty if it passed; never holds the test's source
    function: str = ""  # and aspect, if the cell asked the judge
    aspect: str = ""
    mistakes: list[str] = field(default_factory=list)
    explanations: list[dict[str, Any]] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Marked:
    lang: str
    answers: Answers
    outcomes: dict[str, Outcome]


def examine(
    course: Course,
    paper: Paper,
    work: Work,
    own_files: tuple[Path, ...] = (),
    hidden: tuple[Path, ...] = (),
) -> Marked:
    """`own_files` are the student's modules. `hidden` is where classmates' work lies."""
    answers, lang = find_answers(paper, work, course.lang), work.lang or course.lang
    files = {path.name: path for path in (*own_files, *paper.files)}
    rules = Rules(
        course.seconds,
        hidden=(course.root, *hidden),
        files=tuple(files.values()),
        confined=sandbox.available(),
    )
    with (
        StudentCode(answers.program, rules) as code,
        contextlib.chdir(paper.path.parent),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        patch.object(sys, "path", [*sys.path, str(paper.path.parent)]),
        patch.object(sys, "dont_write_bytecode", True),
        patch.dict(os.environ, MPLBACKEND="agg", NBGRADER_EXECUTION="autograde"),
    ):
        outcomes = _Examination(code, course.seed, lang).run(paper)
    return Marked(lang, answers, outcomes)


class _Examination:
    def __init__(self, code: StudentCode, seed: int, lang: str) -> None:
        self._code, self._seed, self._lang = code, seed, lang
        self._names: dict[str, Any] = {"__name__": "__main__"}
        self._unreachable: dict[str, Halt] = {}

    def run(self, paper: Paper) -> dict[str, Outcome]:
        outcomes = {}
        for part in paper.parts:
            if part.role == "test" and part.grade_id:
                outcomes[part.grade_id] = self._test(part)
            elif part.role in ("given", "answer"):
                for statement in part.statements:
                    if part.role == "given" or is_import(statement):
                        with contextlib.suppress(
                            Exception, Halt
                        ):  # a test will translate what it lacks
                            exec(statement.source, self._names)
                    else:
                        for name in statement.binds:
                            self._borrow(name, statement.source.startswith("def "))
        return outcomes

    def _borrow(self, name: str, is_function: bool) -> None:
        self._names.pop(name, None)
        kind = "function" if is_function else self._code.kind(name)
        if kind == "function":
            self._names[name] = StandIn(self._code, name)
        elif kind == "data":
            try:
                self._names[name] = value_of(name, self._code.get(name), [])
            except Halt as halt:
                self._unreachable[name] = halt

    def _test(self, part: Part) -> Outcome:
        outcome = Outcome()
        token = remote_check.set(lambda name, aspect: self._judge(name, aspect, outcome))
        try:
            value, points = self._execute(part.source), part.points or 0
            # As in nbgrader, a number on the last line is partial credit.
            partial = isinstance(value, Real) and not isinstance(value, bool)
            outcome.earned = float(value) if partial and 0 <= float(value) <= points else points
        except (Exception, SystemExit, Halt) as error:
            self._explain(error, outcome)
        except BaseException as error:
            if type(error).__name__ != "Failed":  # pytest.raises fails with one of these
                raise
            self._explain(error, outcome)
        finally:
            remote_check.reset(token)
        return outcome

    def _execute(self, source: str) -> Any:
        tree = parse(source)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<test>", "exec", optimize=0), self._names)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), "<test>", "eval"), self._names)
        return None

    def _judge(self, name: str, aspect: str | None, outcome: Outcome) -> None:
        verdict = self._code.verdict(name, self._seed)
        outcome.function, outcome.aspect = name, aspect or ""
        outcome.replaced = list(verdict.replaced)
        outcome.mistakes = [finding.mistake or "unknown" for finding in verdict.findings]
        outcome.explanations = [asdict(explain(name, f, self._lang)) for f in verdict.findings]
        require(verdict, aspect, self._lang)

    def _explain(self, error: BaseException, outcome: Outcome) -> None:
        if isinstance(error, NameError):
            error = self._unreachable.get(error.name or "", error)
        if isinstance(error, Halt):
            kind, text = error.why, error.detail
        else:
            kind = "not_written" if isinstance(error, NotImplementedError) else "failed_test"
            text = f"{type(error).__name__}: {str(error)[:4000]}".removesuffix(": ")
        title, advice = (
            translate(self._lang, f"mistakes.{kind}.{key}") for key in ("title", "advice")
        )
        outcome.error = text if kind == "failed_test" else f"{title} {text}"
        if not outcome.mistakes:
            rows = (
                [(translate(self._lang, "feedback.error"), text)]
                if text != "AssertionError"
                else []
            )
            outcome.mistakes = [kind]
            outcome.explanations = [asdict(Explanation(title, advice, rows, ""))]
