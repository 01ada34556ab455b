"""Call a function in this process and record what came of it."""

import copy

import numpy as np

from attn_course.judge.types import Case, Function, Result
from attn_course.judge.wire import error_detail


def run_case(function: Function, case: Case) -> Result:
    """The function gets copies, so the case stays as it was."""
    args, kwargs = (
        [*map(copy.deepcopy, case.args)],
        {k: copy.deepcopy(v) for k, v in case.kwargs.items()},
    )
    after = (*args, *kwargs.values())
    try:
        with np.errstate(all="ignore"):
            return Result(copy.deepcopy(function(*args, **kwargs)), after)
    except (Exception, SystemExit) as error:
        return Result(None, after, type(error).__name__, error_detail(error))
