"""What the person who hosts the dashboard may set, in the environment or in Cloud's secrets."""

import os


def is_on(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def is_graded() -> bool:
    """Then nothing on the dashboard may give an exercise's answer away."""
    return is_on("ATTN_GRADED")
