"""The records that the judge's steps hand to one another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attn_core import AttentionTrace
from attn_core.support.arrays import Array
from attn_course.catalog import LESSON_OF_FUNCTION

# An aspect is one side of an answer, with a hidden test and points of its own.
VALUES, SHAPES, EXTREMES, UNCHANGED = ASPECTS = ("values", "shapes", "extremes", "unchanged")
Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Case:
    """One call to make: its arguments, and the aspect that it tests."""

    aspect: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def inputs(self) -> tuple[Any, ...]:
        """All the arguments, the positional ones first."""
        return (*self.args, *self.kwargs.values())


def case(aspect: str, *args: Any, **kwargs: Any) -> Case:
    """Return a Case, turning each list among the arguments into a float array."""

    def convert(value: Any) -> Any:
        return np.array(value, dtype=float) if isinstance(value, list) else value

    return Case(aspect, tuple(map(convert, args)), {k: convert(v) for k, v in kwargs.items()})


@dataclass(frozen=True, eq=False)
class Result:
    """What came of one call."""

    value: Any = None
    after: Sequence[Any] = ()  # Case.inputs as they were after the call
    error: str | None = None  # an exception's type, or one of STOPS
    detail: str = ""


# Ways to end that are not exceptions. Each is also the id of a mistake.
STOPS = ("timeout", "crash", "missing", "syntax_error", "not_plain")


@dataclass(frozen=True, eq=False)
class Demo:
    """A call on a real sentence, whose result the Practice page draws as a heatmap."""

    args: tuple[Any, ...]
    # Turns the result into rows for the last tokens, or all, with a column for each token.
    to_table: Callable[[Any], Array] = np.asarray
    columns: tuple[str, ...] = ()  # their labels, if they are not the tokens
    are_weights: bool = True  # False if the entries need not lie from 0 to 1


@dataclass(frozen=True, eq=False)
class Exercise:
    """One function that students write: its reference, points, cases and known mistakes."""

    reference: Function  # the right answer, from attn_core
    points: Mapping[str, int]  # by aspect
    cases: Callable[[np.random.Generator], Iterator[Case]]
    mistakes: Sequence[tuple[str, Function]]  # ids and imitations; an id may have several
    demo: Callable[[AttentionTrace], Demo]  # from a real head, whose V is the identity matrix
    outputs: tuple[str, ...] = ()  # their names, if it returns several arrays
    needs: tuple[str, ...] = ()  # earlier exercises that an answer may call
    atol: float = 1e-8

    @property
    def name(self) -> str:
        """The function's name."""
        return self.reference.__name__

    @property
    def lesson(self) -> str:
        """The page that teaches the function."""
        return LESSON_OF_FUNCTION[self.name]


@dataclass(frozen=True)
class Finding:
    """Why an aspect failed, with the smallest case that shows it."""

    aspect: str
    mistake: str | None
    case: Case
    expected: Result
    actual: Result


@dataclass(frozen=True)
class Verdict:
    """The judgement of one function: which aspects passed, and why the others failed."""

    function: str
    aspects: Mapping[str, bool]  # whether each passed
    findings: Sequence[Finding]  # one per cause, the most basic first
    replaced: tuple[str, ...] = ()  # wrong helpers that were swapped for right ones

    @property
    def passed(self) -> bool:
        """Whether every aspect passed."""
        return all(self.aspects.values())

    @property
    def mistake(self) -> str | None:
        """The id of the most basic mistake, if the judge could name it."""
        return self.findings[0].mistake if self.findings else None
