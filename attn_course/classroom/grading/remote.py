"""What a test cell gets in place of the student's functions. Only plain data crosses."""

import builtins
from typing import Any

import numpy as np

from attn_course.judge import Result
from attn_course.judge.types import STOPS
from attn_course.judge.wire import NotPlain
from attn_course.runner.student_code import StudentCode


class Halt(BaseException):
    """No `except Exception` in a test may take this for an error that it asked for."""

    def __init__(self, why: str, detail: str) -> None:
        super().__init__(why, detail)
        self.why, self.detail = why, detail  # `why` is one of STOPS


class StandIn:
    def __init__(self, code: StudentCode, name: str) -> None:
        self._code, self.__name__ = code, name

    def __getattribute__(self, attribute: str) -> Any:
        if attribute in ("__doc__", "__code__", "__defaults__", "__annotations__"):
            raise Halt("not_plain", f"{self.__name__}.{attribute}")
        return super().__getattribute__(attribute)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._code.kind(self.__name__) == "missing":
            raise Halt("missing", self.__name__)
        try:
            result = self._code.call(self.__name__, args, kwargs)
        except NotPlain as error:
            raise Halt("not_plain", f"{self.__name__}({error})") from None
        for ours, theirs in zip((*args, *kwargs.values()), result.after, strict=False):
            _mirror(ours, theirs)
        print(self._code.printed, end="")
        return value_of(self.__name__, result, self._code.error_kinds)


def value_of(name: str, result: Result, error_kinds: list[str]) -> Any:
    if result.error in STOPS:
        raise Halt(result.error, f"{name} → {result.detail}" if result.detail else name)
    if result.error is None:
        return result.value
    for kind in (getattr(builtins, kind, None) for kind in error_kinds):
        if isinstance(kind, type) and issubclass(kind, Exception):
            error = kind.__new__(kind)  # some constructors want more than a message
            error.args = (result.detail,)
            raise error
    raise Halt("crash", name)  # SystemExit and its kin


def _mirror(ours: Any, theirs: Any) -> None:
    """Show the test what the call did to its argument."""
    if isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray):
        if ours.flags.writeable and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype):
            ours[...] = theirs
    elif isinstance(ours, list) and isinstance(theirs, list):
        ours[:] = theirs
    elif isinstance(ours, dict | set) and isinstance(theirs, type(ours)):
        ours.clear()
        ours.update(theirs)
