"""The catalogue, the judge's modules, the masters and their words agree with one another."""

import pkgutil
import tomllib
from importlib import import_module

import pytest

from attn_course.catalog import ASSIGNMENTS, LESSON_OF_FUNCTION, LESSON_OF_MISTAKE, PAGES, ROOT
from attn_course.judge import EXERCISES, exercises
from attn_course.notebooks import mistake_messages
from attn_course.notebooks.masters import master_cells
from attn_course.translation import LANGUAGES, course_messages

IMITATED = {mistake for exercise in EXERCISES.values() for mistake, _ in exercise.mistakes}


def test_every_master_and_judge_module_is_in_the_catalogue():
    assert {path.stem for path in ROOT.glob("solutions/[0-9]*.py")} == set(ASSIGNMENTS)
    modules = [module.name for module in pkgutil.iter_modules(exercises.__path__)]
    topics = {
        m for m in modules if hasattr(import_module(f"{exercises.__name__}.{m}"), "EXERCISES")
    }
    assert topics == {assignment.topic for assignment in ASSIGNMENTS.values()}


@pytest.mark.parametrize("assignment", ASSIGNMENTS.values(), ids=ASSIGNMENTS)
def test_the_judge_and_the_master_have_the_catalogues_functions_in_its_order(assignment):
    module = import_module(f"{exercises.__name__}.{assignment.topic}")
    assert tuple(exercise.name for exercise in module.EXERCISES) == assignment.functions
    options = [cell.metadata for cell in master_cells(assignment.name)]
    for kind in ("answer", "tests"):
        assert tuple(cell[kind] for cell in options if kind in cell) == assignment.functions
    assert {cell["mistakes"] for cell in options if "mistakes" in cell} <= {*assignment.functions}


def test_every_link_leads_somewhere():
    assert list(EXERCISES) == [name for a in ASSIGNMENTS.values() for name in a.functions]
    read_first = [lesson for a in ASSIGNMENTS.values() for lesson in a.read_first]
    assert {*read_first, *LESSON_OF_FUNCTION.values(), *LESSON_OF_MISTAKE.values()} <= set(PAGES)
    assert {page.assignment for page in PAGES.values()} <= {None, *ASSIGNMENTS}
    assert set(LESSON_OF_MISTAKE) <= IMITATED
    for position, exercise in enumerate(EXERCISES.values()):
        assert set(exercise.needs) <= set(list(EXERCISES)[:position]), exercise.name


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_catalogues_words_are_those_of_its_entries(lang):
    assert set(course_messages(lang, "catalog")) == {
        *(f"pages.{name}" for name in PAGES),
        *(f"sections.{page.section}" for page in PAGES.values()),
        *(f"assignments.{name}.{part}" for name in ASSIGNMENTS for part in ("title", "about")),
    }


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_masters_word_exactly_the_imitated_mistakes(lang):
    gathered = mistake_messages.gather_messages(lang)
    committed = mistake_messages.messages_path(lang).read_text("utf-8")
    assert committed == gathered, "run `make exercises`"
    worded = tomllib.loads(gathered)["mistakes"]
    general = {
        key.split(".")[1] for key in course_messages(lang, "judge") if key.startswith("mistakes.")
    }
    assert set(worded) == IMITATED - general
    assert all(set(words) == {"title", "advice"} for words in worded.values())


def test_a_mistake_that_is_worded_twice_is_refused_with_its_place(monkeypatch):
    monkeypatch.setattr(mistake_messages, "ASSIGNMENTS", ["01_softmax", "01_softmax"])
    with pytest.raises(ValueError, match=r'01_softmax\.py: the cell lang="ja" mistakes="softmax"'):
        mistake_messages.gather_messages("ja")
