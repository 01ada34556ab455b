"""Run one case in this process."""

import copy

import numpy as np

from attn_course.judge.types import Case, Function, Result
from attn_course.judge.wire import error_detail


def run_case(function: Function, case: Case) -> Result:
    """Call the function with copies of the case's arguments, and return what came of it."""
    args = [copy.deepcopy(value) for value in case.args]
    kwargs = {name: copy.deepcopy(value) for name, value in case.kwargs.items()}
    after = (*args, *kwargs.values())
    try:
        with np.errstate(all="ignore"):
            return Result(copy.deepcopy(function(*args, **kwargs)), after)
    except (Exception, SystemExit) as error:
        return Result(None, after, type(error).__name__, error_detail(error))
