"""What `release` hands out and refuses, and what follows when points change."""

import json

import pytest

from attn_course.catalog import ASSIGNMENTS, ROOT
from attn_course.classroom.releasing.stated_points import restate_points
from tests.support.answers import TEXTBOOK
from tests.support.instructor import (
    NAIVE,
    NAME,
    editing,
    grade,
    gradebook,
    hand_in,
    mark,
    nbgrader,
    own_cell,
    run,
)
from tests.support.notebooks import find, grade_id, save, solved
from tests.support.own_questions import answer, answered, hidden, text, unlocked, write_source

HANDOUT = f"{NAME}/softmax.ipynb"


def set_points(notebook, points):
    for name, worth in points.items():
        find(notebook, name)["metadata"]["nbgrader"]["points"] = worth


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_only_the_students_files_are_handed_out_or_seen_by_their_code(course, capsys):
    picture = {"model.png": {"image/png": "bW9kZWw="}}
    source = write_source(
        course,
        "own/own.ipynb",
        text("intro", "Fill in `answers.txt`. ![](attachment:model.png)") | {"attachments": picture},
        answer("draw", "open('plot.png', 'w').write('x')\nlog = open('log.txt').read()\nopen('log.txt', 'a').write('x')")
        | {"outputs": [{"output_type": "stream", "name": "stdout", "text": "m0del"}]},
        answer("look", "def look(): return []"),
        hidden("expected", "assert open('staff/expected.txt').read() == 'x' and look() == []"),
        hidden("unseen", "from pathlib import Path\nassert look() == []"),
        text("essay", "m0del ![](attachment:model.png)", solution=True, grade=True, points=1) | {"attachments": picture},
    )  # fmt: skip
    given = {"answers.txt", "log.txt", "data/a.csv", "lecture_notes.md"}
    kept = {"plot.png", "NOTES.md", "staff/expected.txt", "data/rubric.txt", "own.py", ".env"}
    for name in given | kept:
        (source.parent / name).parent.mkdir(exist_ok=True)
        (source.parent / name).write_text("### BEGIN SOLUTION" if name == "own.py" else "x")
    assert run(course, "release", "own") == 0
    said = capsys.readouterr().out
    assert "Students get: own.ipynb, answers.txt, data/a.csv, lecture_notes.md, log.txt\n" in said
    assert (
        all(name in said for name in kept) and "never enter the student's process: expected" in said
    )
    assert "so they are handed out: log.txt." in said
    assert files_in(course / "exercises/own") == given | {"own.ipynb"}
    assert (source.parent / "log.txt").read_text() == "x"
    handout = answered(course, "own/own.ipynb")
    assert "m0del" not in json.dumps(handout) and json.dumps(handout).count("bW9kZWw=") == 1

    look = (
        f"import os\ndef look(): return [name for name in {sorted(kept)} if os.path.exists(name)]"
    )
    inbox = hand_in(course, {"ann.ipynb": answered(course, "own/own.ipynb", {"look": look})})
    row = grade(course, inbox, name="own")["ann"]
    assert (row["score"], row["status"]) == ("2", "graded")
    nbgrader(course, "autograde", "own", "--force")
    assert files_in(course / "autograded/ann/own") == given | {"own.ipynb"}


def test_a_broken_notebook_is_refused_by_its_first_error(course, capsys):
    def refusal(name):
        assert run(course, "release", name) == 2
        return capsys.readouterr().err.splitlines()[1]

    before = (course / "exercises" / HANDOUT).read_bytes()
    with editing(course) as source:
        cells = source["cells"]
        cells[:] = [c for c in cells if not (grade_id(c) or "").startswith("attention_entropy")]
    assert "picture-sharpness fails. NameError: name 'attention_entropy'" in refusal(NAME)
    assert (course / "exercises" / HANDOUT).read_bytes() == before

    question = answer("q", "x = len(data)"), hidden("t", "assert x == 1")
    write_source(
        course, "own/own.ipynb", own_cell("setup", "data = open('gone.csv').read()"), *question
    )
    assert "setup fails. FileNotFoundError" in refusal("own")
    write_source(course, "own/own.ipynb", own_cell("setup", "data = 'ab'"), *question)
    assert "t fails. AssertionError" in refusal("own")
    write_source(course, "own/own.ipynb", hidden("t", "-2"))
    assert "not between 0 and its points" in refusal("own")

    on_purpose = unlocked("demo", "undefined") | {"metadata": {"tags": ["raises-exception"]}}
    write_source(
        course,
        "own/own.ipynb",
        on_purpose,
        unlocked("colab", "import not_installed"),
        unlocked("lesson", "a"),
        answer("q", "b = 1"),
        unlocked("uses", "b"),
        hidden("t", ""),
    )
    assert run(course, "release", "own") == 0
    said = capsys.readouterr().out
    assert "cell 2 fails. ModuleNotFoundError" in said and "undefined" not in said
    with editing(course, "solutions/own/own.ipynb") as source:
        source["cells"].remove(find(source, "q"))
    assert run(course, "release", "own") == 2 and "name 'b'" in capsys.readouterr().err
    write_source(course, "own/staff notes.ipynb", text("notes", "Be kind."))
    assert run(course, "release", "own") == 2 and "subfolder" in capsys.readouterr().err


def test_changed_points_reach_scores_marks_the_export_the_handout_and_check(course, capsys):
    work = {f"{name}.ipynb": solved(explain="Gaps.") for name in ("ann", "bob", "eve")}
    grade(course, hand_in(course, work))
    mark(course, "ann", 2)
    mark(course, "bob", 0.5)
    with gradebook(course) as book:
        book.find_grade("softmax-values", "softmax", NAME, "eve").extra_credit = 5
        book.db.commit()
    with editing(course) as source:
        set_points(source, {"explain": 1, "softmax-values": 0.5})
        source["cells"].remove(find(source, "softmax-unchanged"))
        tests = [
            c["metadata"]["nbgrader"] for c in source["cells"] if "HIDDEN" in "".join(c["source"])
        ]
    automatic = sum(test["points"] for test in tests)
    assert automatic == 7.5

    (course / "lms.csv").write_text("Username,Softmax [Total Pts: 100] |7\nann,\nbob,\neve,\n")
    assert run(course, "export", NAME, "--into", "lms.csv", "--out-of", 100) == 0
    assert (
        (course / "grades" / f"{NAME}-upload.csv")
        .read_text()
        .endswith("ann,100\nbob,94.12\neve,100\n")
    )
    assert "Extra credit" in capsys.readouterr().out
    rows = grade(course)
    assert [rows[name]["status"] for name in ("ann", "bob")] == ["needs review"] * 2
    assert rows["ann"]["score"] == "8.5" and "above the question's points" in rows["ann"]["notes"]

    answers = {"softmax": NAIVE, "attention_entropy": TEXTBOOK["attention_entropy"]}
    handout = answered(course, HANDOUT, answers)
    words = "\n".join(cell["source"] for cell in handout["cells"])
    for phrase in ("7.5 automatic + 1 written", "softmax: values (0.5 pt)", "(1 point, marked"):
        assert phrase in words
    assert words.count("| arguments left unchanged |") == 1
    script = "\n".join(c["source"] for c in handout["cells"] if c["cell_type"] == "code")
    (course / "work.py").write_text(script, "utf-8")
    for file in (save(handout, course / "work.ipynb"), course / "work.py"):
        capsys.readouterr()
        assert run(course, "check", file) == 1
        assert "6.5 of 7.5 points" in capsys.readouterr().out


def test_the_instructors_own_figure_for_changed_points_is_pointed_out(course, capsys):
    for points in (2, 3):
        write_source(
            course, "own/own.ipynb", text("q", "Part A (2 points)"), hidden("t", "", points)
        )
        assert run(course, "release", "own") == 0
        assert ("t is no longer worth 2" in capsys.readouterr().out) == (points == 3)


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("name", list(ASSIGNMENTS))
def test_every_figure_in_a_built_in_notebook_follows_its_cells(name, lang):
    path = ROOT / "solutions" / lang / name / ASSIGNMENTS[name].notebook
    cells = json.loads(path.read_bytes())["cells"]
    original = ["".join(cell["source"]) for cell in cells]
    restate_points(cells)
    assert [cell["source"] for cell in cells] == original

    scored = [
        c["metadata"]["nbgrader"] for c in cells if c["metadata"].get("nbgrader", {}).get("points")
    ]
    for marks in scored:
        marks["points"] = 7.125
    restate_points(cells)
    words = "".join(cell["source"] for cell in cells)
    assert words.count("7.125") == len(scored) + 1
    assert f"{7.125 * (len(scored) - 1):g}" in words
