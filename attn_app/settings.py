"""What the person who hosts the dashboard may set, in the environment or in Cloud's secrets."""

import os


def is_on(name: str) -> bool:
    """Tell whether an environment variable is set to a word such as 1 or true."""
    return os.environ.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def is_graded() -> bool:
    """Tell whether the course is graded, so that no page may give an answer away."""
    return is_on("ATTN_GRADED")
