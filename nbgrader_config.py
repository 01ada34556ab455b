"""Lets nbgrader's own commands run in a clone. Set ATTN_LANG=ja for Japanese."""

import os
from pathlib import Path

from attn_course.nbgrader_settings import configure_clone

c = get_config()  # noqa: F821
configure_clone(c, Path(__file__).resolve().parent, os.environ.get("ATTN_LANG", "en"))
