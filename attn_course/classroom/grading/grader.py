"""Grade one submission. Test cells run here, and the student's code in a worker."""

import ast
import contextlib
import errno
import io
import warnings
from dataclasses import asdict, dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from attn_course.classroom.assignment import AssignmentNotebook, NotebookCell, is_import
from attn_course.classroom.course import Course
from attn_course.classroom.grading.answers import Answers, find_answers
from attn_course.classroom.grading.remote import RemoteFailure, RemoteFunction, value_of
from attn_course.errors import GraderFault
from attn_course.judge.feedback import Explanation, explain
from attn_course.judge.hidden_tests import remote_check, require
from attn_course.runner import sandbox
from attn_course.runner.environment import environment_variables, importing_from
from attn_course.runner.program import Program, parse
from attn_course.runner.student_code import StudentCode
from attn_course.runner.student_file import StudentFile
from attn_course.runner.worker_client import WorkerLimits, retry_after_fault
from attn_course.translation import translate


@dataclass
class CellResult:
    """What came of one test cell."""

    earned: float = 0
    error: str = ""  # empty if it passed; never holds the test's source
    function: str = ""  # and aspect, if the cell asked the judge
    aspect: str = ""
    mistakes: list[str] = field(default_factory=list)
    explanations: list[dict[str, Any]] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GradedSubmission:
    """A submission's answers, and the result of each test cell."""

    lang: str
    answers: Answers
    outcomes: dict[str, CellResult]
    doubts: list[str] = field(default_factory=list)  # why a person should check the scores


def not_handed_in(course: Course, notebook: AssignmentNotebook) -> GradedSubmission:
    """Return the result of a notebook that is missing from a submission."""
    note = course.t("notes.no_notebook", name=notebook.path.name)
    tests = [cell.grade_id for cell in notebook.cells if cell.role == "test" and cell.grade_id]
    answers = Answers(Program(course.lang, repairs=[note]), {}, [])
    return GradedSubmission("", answers, {name: CellResult(error=note) for name in tests})


@retry_after_fault
def grade_submission(
    course: Course,
    notebook: AssignmentNotebook,
    work: StudentFile,
    own_files: tuple[Path, ...] = (),
    hidden: tuple[Path, ...] = (),
) -> GradedSubmission:
    """Run an assignment's test cells against one student's work.

    `own_files` are the student's modules. `hidden` is where classmates' work lies.
    """
    answers, lang = find_answers(notebook, work, course.lang), work.lang or course.lang
    files = {path.name: path for path in (*own_files, *notebook.files)}
    limits = WorkerLimits(
        course.seconds,
        hidden=(course.root, *hidden),
        files=tuple(files.values()),
        confined=sandbox.available(),
    )
    with (
        contextlib.chdir(notebook.path.parent),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        importing_from(notebook.path.parent),
        environment_variables(MPLBACKEND="agg", NBGRADER_EXECUTION="autograde"),
    ):
        outcomes = _run_tests(notebook, answers.program, limits, course.seed, lang)
    return GradedSubmission(lang, answers, outcomes)


def _run_tests(
    notebook: AssignmentNotebook, program: Program, limits: WorkerLimits, seed: int, lang: str
) -> dict[str, CellResult]:
    """Run the test cells, and again if a helper's later definition may be a correction."""
    with StudentCode(program, limits) as code:
        outcomes = _TestRunner(code, seed, lang).run(notebook)
    # The judge has tried both for its own exercises.
    failed = [name for name, result in outcomes.items() if result.error and not result.function]
    if failed and code.keeps_helpers:
        with StudentCode(program, limits, latest=True) as code:
            second = _TestRunner(code, seed, lang).run(notebook)
        if all(second[name].earned >= result.earned for name, result in outcomes.items()):
            for name in (name for name in failed if not second[name].error):
                outcomes[name] = second[name]
                program.note("corrected", "", 0, name=name)
    return outcomes


class _TestRunner:
    def __init__(self, code: StudentCode, seed: int, lang: str) -> None:
        self._code, self._seed, self._lang = code, seed, lang
        self._names: dict[str, Any] = {"__name__": "__main__"}
        self._unreachable: dict[str, RemoteFailure] = {}

    def run(self, notebook: AssignmentNotebook) -> dict[str, CellResult]:
        """Run the notebook's cells in order, and return each test cell's result."""
        outcomes = {}
        for cell in notebook.cells:
            if cell.role == "test" and cell.grade_id:
                outcomes[cell.grade_id] = self._test(cell)
            elif cell.role in ("given", "answer"):
                for statement in cell.statements:
                    if cell.role == "given" or is_import(statement):
                        with contextlib.suppress(
                            Exception, RemoteFailure
                        ):  # a test will translate what it lacks
                            exec(statement.source, self._names)
                    else:
                        for name in statement.binds:
                            self._link_to_student(name, statement.source.startswith("def "))
        return outcomes

    def _link_to_student(self, name: str, is_function: bool) -> None:
        self._names.pop(name, None)
        kind = "function" if is_function else self._code.kind(name)
        if kind == "function":
            self._names[name] = RemoteFunction(self._code, name)
        elif kind == "data":
            try:
                self._names[name] = value_of(name, self._code.get(name), [])
            except RemoteFailure as failure:
                self._unreachable[name] = failure

    def _test(self, cell: NotebookCell) -> CellResult:
        outcome = CellResult()
        token = remote_check.set(lambda name, aspect: self._judge(name, aspect, outcome))
        try:
            value, points = self._execute(cell.source), cell.points or 0
            # As in nbgrader, a number on the last line is partial credit.
            partial = isinstance(value, Real) and not isinstance(value, bool)
            outcome.earned = float(value) if partial and 0 <= float(value) <= points else points
        except (Exception, SystemExit, RemoteFailure) as error:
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

    def _judge(self, name: str, aspect: str | None, outcome: CellResult) -> None:
        verdict = self._code.verdict(name, self._seed)
        outcome.function, outcome.aspect = name, aspect or ""
        outcome.replaced = list(verdict.replaced)
        outcome.mistakes = [finding.mistake or "unknown" for finding in verdict.findings]
        outcome.explanations = [asdict(explain(name, f, self._lang)) for f in verdict.findings]
        require(verdict, aspect, self._lang)

    def _explain(self, error: BaseException, outcome: CellResult) -> None:
        # A student's error arrives without its number, so this one is the test's own.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise GraderFault("folder", str(error))
        if isinstance(error, NameError):
            error = self._unreachable.get(error.name or "", error)
        if isinstance(error, RemoteFailure):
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
