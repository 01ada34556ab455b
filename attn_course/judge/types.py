"""The records that the judge's steps hand to one another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attn_course.catalog import LESSON_OF_FUNCTION

VALUES, SHAPES, EXTREMES, UNCHANGED = ASPECTS = ("values", "shapes", "extremes", "unchanged")
Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Case:
    """One call to make."""

    aspect: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def inputs(self) -> tuple[Any, ...]:
        return (*self.args, *self.kwargs.values())


def case(aspect: str, *args: Any, **kwargs: Any) -> Case:
    """A Case, with lists standing for float arrays."""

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
class Exercise:
    """All that the judge knows about one function."""

    reference: Function
    points: Mapping[str, int]
    cases: Callable[[np.random.Generator], Iterator[Case]]
    mistakes: Sequence[tuple[str, Function]]  # an id may have several forms
    outputs: tuple[str, ...] = ()  # their names, if it returns several arrays
    needs: tuple[str, ...] = ()  # earlier exercises that an answer may call
    atol: float = 1e-8

    @property
    def name(self) -> str:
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
    function: str
    aspects: Mapping[str, bool]
    findings: Sequence[Finding]  # one per cause, the most basic first
    replaced: tuple[str, ...] = ()  # wrong helpers that were swapped for right ones

    @property
    def passed(self) -> bool:
        return all(self.aspects.values())

    @property
    def mistake(self) -> str | None:
        return self.findings[0].mistake if self.findings else None
