"""Downloads as LMSs make them and as people repack them."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attn_course.classroom.course import Course
from attn_course.classroom.records import Records
from tests.support.instructor import NAIVE, NAME, content, grade, gradebook, hand_in, run, zipped
from tests.support.notebooks import blank, solved

RIGHT, WRONG = solved(), solved(softmax=NAIVE)
WHEN = "attempt_2026-04-01-09-00-00"


@given(st.lists(st.text(min_size=1, max_size=80), max_size=6, unique=True))
def test_any_names_get_safe_and_distinct_folders(tmp_path_factory, names):
    records = Records(Course(tmp_path_factory.getbasetemp() / "none", "en", 0), NAME)
    ids = [records.of(name).id for name in [*names, *(name.swapcase() for name in names)]]
    assert len({i.casefold() for i in ids}) == len(records)
    assert all(i[0] not in ".-@" and not set(i) & set("/\\:*?\"'<>|,[]\0\n") for i in ids)


def test_canvas_attempts_lateness_and_untouched_originals(course):
    inner = zipped(course.parent / "inner.zip", {"work/softmax.ipynb": RIGHT}).read_bytes()
    files = {
        "doe_1_99_softmax.ipynb": WRONG,
        "doe_1_100_softmax-1.ipynb": RIGHT,
        "roe_LATE_2_5_softmax.ipynb": RIGHT,
        "roe_LATE_2_6_softmax-1.ipynb": blank(),
        "poe_3_7_work.zip": inner,
        "moe_4_8_softmax.ipynb": WRONG,
        "moe_4_9_softmax-1.ipynb": b'{"cells": [',
        "../../out.ipynb": RIGHT,
        "=cmd|'x'.ipynb": RIGHT,
    }
    path = zipped(course.parent / "class.zip", files)
    before = (
        path.read_bytes(),
        sorted(course.parent.parent.glob("*")),
        sorted(course.parent.glob("*")),
    )
    rows = grade(course, path)
    scores = {
        "doe_1": "10",
        "roe_2": "10",
        "poe_3": "10",
        "moe_4": "9",
        "out": "10",
        "'=cmd|'x'": "10",
    }
    assert {name: row["score"] for name, row in rows.items()} == scores
    assert "LATE" in rows["roe_2"]["notes"] and rows["moe_4"]["status"] == "needs review"
    assert before == (
        path.read_bytes(),
        sorted(course.parent.parent.glob("*")),
        sorted(course.parent.glob("*")),
    )


def test_blackboard_times_due_dates_penalties_and_extensions(course):
    settings = course / "course.toml"
    settings.write_text(settings.read_text().replace('timezone = ""', 'timezone = "Asia/Tokyo"'))
    with (course / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with gradebook(course) as book:
        book.update_or_create_assignment(NAME, duedate="2026-04-01 00:30:00 UTC")
    early = {f"HW_ann_{WHEN}_softmax.ipynb": WRONG, f"HW_bob_{WHEN}_softmax.ipynb": RIGHT}
    later = early | {"HW_ann_attempt_2026-04-01-10-00-00_softmax.ipynb": RIGHT}
    rows = grade(course, zipped(course.parent / "b.zip", later))
    assert [rows["ann"][key] for key in ("score", "late_penalty")] == ["0", "10"]
    assert [rows["bob"][key] for key in ("score", "submitted_utc")] == ["10", "2026-04-01 00:00:00"]
    with gradebook(course) as book:
        assert book.find_submission(NAME, "ann").late_submission_penalty == 10
        book.grant_extension(NAME, "ann", hours=1)
    assert grade(course, zipped(course.parent / "a.zip", early))["ann"]["score"] == "10"


def test_times_from_a_csv_and_a_roster(course, capsys):
    with gradebook(course) as book:
        book.update_or_create_assignment(NAME, duedate="2026-04-01 00:00:00 UTC")
    inbox = hand_in(
        course,
        {
            "ann.ipynb": RIGHT,
            "bob.ipynb": RIGHT,
            "list.csv": "student,login id\nann,a1\nbob,b2\ncy,c3\n",
        },
    )
    rows = grade(course, inbox, "--roster", inbox / "list.csv")
    assert "2 submissions have no hand-in time" in capsys.readouterr().err
    assert (rows["cy"]["status"], rows["cy"]["score"], rows["ann"]["submitted_utc"]) == (
        "missing",
        "",
        "",
    )
    (times := course / "t.csv").write_text(
        "student,timestamp\na1,2026-04-01T11:00+09:00\nzed,2026-04-01 1:00\n"
    )
    rows = grade(course, "--timestamps", times)
    said = capsys.readouterr().err
    assert "late by 2:00:00" in rows["ann"]["notes"] and "cy" in rows
    assert "on time: bob" in said and "match no submission: zed" in said


def test_a_link_is_not_followed(course):
    inbox = hand_in(course, {"ann.ipynb": RIGHT})
    (inbox / "eve.ipynb").symlink_to(course / "solutions" / NAME / "softmax.ipynb")
    assert grade(course, inbox)["eve"]["score"] == ""


def test_a_damaged_or_huge_entry_costs_only_its_owner(course):
    path = zipped(
        course.parent / "c.zip",
        {"ann.ipynb": RIGHT, "big.ipynb": bytes(51 * 2**20), "cy.ipynb": RIGHT},
    )
    data = bytearray(path.read_bytes())
    data[100:110] = bytes(10)
    path.write_bytes(data)
    rows = grade(course, path)
    assert [row["score"] for row in rows.values()] == ["", "", "10"] and "50 MB" in rows["big"][
        "notes"
    ]


@pytest.mark.parametrize("kind", ["many", "bomb", "cut", "empty", "absent", "course"])
def test_an_unusable_download_is_refused_and_changes_nothing(course, capsys, kind):
    path = course.parent / "class.zip"
    with zipfile.ZipFile(path, "w") as made:
        for number in range({"many": 20_001, "empty": 0}.get(kind, 2)):
            made.writestr(f"{number}.ipynb", b"" if kind == "many" else content(RIGHT))
        if kind == "bomb":
            made.filelist[0].file_size = 5 * 2**30
    if kind == "cut":
        path.write_bytes(path.read_bytes()[:500])
    source = {"absent": "nowhere.zip", "course": "."}.get(kind, path)
    assert run(course, "grade", NAME, source) == 2
    says = {
        "many": "20,000 files",
        "bomb": "4 GB",
        "cut": "not a whole zip",
        "empty": "no submissions",
    }
    says |= {"absent": "no file or folder", "course": "the course itself"}
    assert says[kind] in capsys.readouterr().err
    assert not (course / "submitted").exists()
