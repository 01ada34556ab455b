"""The errors that the `attn-course` command reports without a traceback."""

from attn_course.translation import translate


class InputError(Exception):
    """Input that cannot be used. The message names the cause and the way out."""


class GraderFault(Exception):
    """The grader or its machine failed, so the work must get no score at all.

    `kind` is a key of the [faults] messages, and `detail` is what the system said.
    """

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail

    def __str__(self) -> str:
        return self.describe("en")

    def describe(self, lang: str) -> str:
        """Return the cause and the way out."""
        return translate(lang, f"faults.{self.kind}", detail=self.detail)
