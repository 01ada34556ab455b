"""The assignments, and where their notebooks are."""

from dataclasses import dataclass
from pathlib import Path

from attn_course.judge.exercises import (
    EXERCISES,
    attention,
    backward,
    efficient,
    heads,
    masking,
    softmax,
)

_PACKAGE = Path(__file__).parent
# A wheel carries the notebooks inside the package; a clone has them beside it.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
WRITTEN_POINTS = 2


@dataclass(frozen=True)
class Assignment:
    name: str
    functions: tuple[str, ...]
    lessons: tuple[str, ...]

    @property
    def notebook(self) -> str:
        return self.name.partition("_")[2] + ".ipynb"

    @property
    def automatic_points(self) -> int:
        return sum(sum(EXERCISES[name].points.values()) for name in self.functions)

    def student_notebook(self, lang: str) -> Path:
        return ROOT / "exercises" / lang / self.name / self.notebook


ASSIGNMENTS = {
    name: Assignment(name, tuple(exercise.name for exercise in module.EXERCISES), lessons)
    for name, module, lessons in [
        ("01_softmax", softmax, ("softmax", "scaling")),
        ("02_masking", masking, ("masks",)),
        ("03_attention", attention, ("qkv", "four-steps", "scaling")),
        ("04_heads", heads, ("heads", "positions")),
        ("05_efficient", efficient, ("flash", "kv-cache", "sparse-linear")),
        ("06_backward", backward, ("training",)),
    ]
}
