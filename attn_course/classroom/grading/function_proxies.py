"""What a test cell gets in place of the student's functions. Only plain data crosses."""

import builtins
from typing import Any

import numpy as np

from attn_course.judge import Result
from attn_course.judge.types import STOPS
from attn_course.judge.wire import NotPlain
from attn_course.runner.student_code import StudentCode


class RemoteFailure(BaseException):
    """The student's process could not give an answer.

    It is no Exception, so that a test's `except Exception` cannot take it for an expected error.
    """

    def __init__(self, why: str, detail: str) -> None:
        super().__init__(why, detail)
        self.why, self.detail = why, detail  # `why` is one of STOPS


class RemoteFunction:
    """A callable that runs one of the student's functions in their worker."""

    def __init__(self, code: StudentCode, name: str) -> None:
        self._code, self.__name__ = code, name

    def __getattribute__(self, attribute: str) -> Any:
        if attribute in ("__doc__", "__code__", "__defaults__", "__annotations__"):
            raise RemoteFailure("not_plain", f"{self.__name__}.{attribute}")
        return super().__getattribute__(attribute)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function, and pass on its prints, its errors and its changes to arguments."""
        if self._code.kind(self.__name__) == "missing":
            raise RemoteFailure("missing", self.__name__)
        try:
            result = self._code.call(self.__name__, args, kwargs)
        except NotPlain as error:
            raise RemoteFailure("not_plain", f"{self.__name__}({error})") from None
        for ours, theirs in zip((*args, *kwargs.values()), result.after, strict=False):
            _mirror(ours, theirs)
        print(self._code.printed, end="")
        return value_of(self.__name__, result, self._code.error_kinds)


def value_of(name: str, result: Result, error_kinds: list[str]) -> Any:
    """Return a result's value, or raise here the error that the student's code raised."""
    if result.error in STOPS:
        raise RemoteFailure(result.error, f"{name} → {result.detail}" if result.detail else name)
    if result.error is None:
        return result.value
    for kind in (getattr(builtins, kind, None) for kind in error_kinds):
        if isinstance(kind, type) and issubclass(kind, Exception):
            error = kind.__new__(kind)  # some constructors want more than a message
            error.args = (result.detail,)
            raise error
    raise RemoteFailure("crash", name)  # SystemExit and its kin


def _mirror(ours: Any, theirs: Any) -> None:
    """Copy a changed argument back, so that the test sees what the call did to it."""
    if isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray):
        if ours.flags.writeable and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype):
            ours[...] = theirs
    elif isinstance(ours, list) and isinstance(theirs, list):
        ours[:] = theirs
    elif isinstance(ours, dict | set) and isinstance(theirs, type(ours)):
        ours.clear()
        ours.update(theirs)
