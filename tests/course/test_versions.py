"""Which version of a student's work is taken in, and when it was handed in."""

import os
import shutil
from datetime import datetime

import pytest

from attn_course.classroom.assignment import load_assignment
from attn_course.classroom.course import Course
from attn_course.classroom.intake.steps import Inputs, take_in
from attn_course.classroom.intake.timestamp_files import read_time
from attn_course.classroom.records import Records
from tests.support.answers import TEXTBOOK
from tests.support.downloads import manaba_list
from tests.support.instructor import (
    NAIVE,
    NAME,
    content,
    grade,
    gradebook,
    hand_in,
    nbgrader,
    run,
    zipped,
)
from tests.support.notebooks import blank, find, solved

RIGHT, WRONG = solved(), solved(softmax=NAIVE)
HALF = solved(attention_entropy=find(blank(), "attention_entropy")["source"])
SCRIPT = f"import numpy as np\n{TEXTBOOK['softmax']}\n{TEXTBOOK['attention_entropy']}"
MOODLE = "Ann Lee_5_assignsubmission_file/softmax.ipynb"


def download(course, name, files, day):
    path = zipped(course.parent / name, files)
    os.utime(path, (day * 86400, day * 86400))
    return path


def take(root, source=None, **inputs):
    """Take a download in without grading it: the one student's file, record and warnings."""
    course = Course.open(root)
    records = Records(course, NAME)
    log = take_in(course, load_assignment(course, NAME), records, Inputs(source, **inputs))
    (record,) = Records(course, NAME).values()
    path = course.folder("submitted", record.id, NAME) / "softmax.ipynb"
    return path.read_bytes(), record, " ".join(log.warnings)


def set_zone(course, zone):
    path = course / "course.toml"
    lines = [line for line in path.read_text().splitlines() if not line.startswith("timezone")]
    path.write_text("\n".join([*lines, f'timezone = "{zone}"']))


@pytest.mark.parametrize("old_work", [WRONG, b"{"], ids=["wrong", "broken"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("doe_LATE_1_99_a.ipynb", "doe_1_100_a.ipynb"),
        ("HW_a_attempt_2026-04-01-09-00-00_a.ipynb", "HW_a_attempt_2026-04-08-09-00-00_a.ipynb"),
    ],
)
def test_last_weeks_download_does_not_replace_this_weeks(course, old, new, old_work):
    take(course, download(course, "new.zip", {new: RIGHT}, 1))
    work, record, warnings = take(course, download(course, "old.zip", {old: old_work}, 2))
    assert (work, record.problem, record.late) == (content(RIGHT), "", False)
    assert "has later work" in warnings


def test_an_old_download_does_not_hide_a_broken_resubmission(course):
    old = download(course, "old.zip", {"doe_1_5_a.ipynb": RIGHT}, 1)
    take(course, old)
    take(course, download(course, "new.zip", {"doe_1_6_a.ipynb": b"{"}, 2))
    assert "not a whole notebook" in take(course, old)[1].problem


def test_a_moodle_student_goes_back_to_an_earlier_file(course):
    first = download(course, "1.zip", {MOODLE: RIGHT}, 1)
    second = download(course, "2.zip", {MOODLE: WRONG}, 2)
    assert [take(course, zip)[0] for zip in (first, second, first)] == [
        *map(content, (RIGHT, WRONG, WRONG))
    ]
    third = download(course, "3.zip", {MOODLE: RIGHT, "notes.txt": ""}, 3)
    for _ in range(2):
        work, record, _ = take(course, third)
        assert (work, record.doubt) == (content(RIGHT), "") and "went back" in record.notes[0]
    assert take(course, second)[0] == content(RIGHT)


def test_a_moodle_download_of_unknown_age_is_flagged(course):
    first = download(course, "1.zip", {MOODLE: RIGHT}, 1)
    second = download(course, "2.zip", {MOODLE: WRONG}, 2)
    take(course, second)
    for source in (first, shutil.copyfile(first, course.parent / "copy.zip")):
        work, record, _ = take(course, source)
        assert work == content(RIGHT) and "may be older" in record.doubt
        work, record, _ = take(course, second)
        assert (work, record.doubt) == (content(WRONG), "")


@pytest.mark.parametrize(
    ("files", "graded", "is_flagged"),
    [
        ({"ann/softmax.ipynb": HALF, "ann/work.py": SCRIPT}, "work.py", False),
        ({"doe_1_6_softmax.ipynb": HALF, "doe_1_5_work.py": SCRIPT}, "doe_1_5_work.py", False),
        ({"ann/softmax.ipynb": RIGHT, "ann/softmax.py": SCRIPT}, "softmax.ipynb", False),
        ({"ann/softmax.ipynb": WRONG, "ann/softmax (1).ipynb": RIGHT}, "softmax (1).ipynb", False),
        ({"ann/softmax.ipynb": WRONG, "ann/softmax.py": SCRIPT}, "softmax.ipynb", True),
        ({"ann/a.ipynb": WRONG, "ann/b.ipynb": RIGHT}, "a.ipynb", True),
        ({"HW_a_attempt_2026-04-01-09-00-00_a.ipynb": RIGHT, "HW_a_attempt_2026-04-02-09-00-00_b.ipynb": HALF}, "b.ipynb", True),
    ],
    ids=range(7),
)  # fmt: skip
def test_the_choice_among_versions_is_clear_or_flagged(course, files, graded, is_flagged):
    record = take(course, hand_in(course, files))[1]
    assert record.notes[-1].endswith(graded) and bool(record.doubt) == is_flagged


def test_a_written_answer_beside_a_graded_script_is_pointed_out(course):
    half = solved(attention_entropy="", explain="Gaps.")
    record = take(course, hand_in(course, {"ann/a.ipynb": half, "ann/a.py": SCRIPT}))[1]
    assert record.attachments == ["a.ipynb"]


def test_two_rows_for_one_student_give_the_later_time_and_a_warning(course):
    (times := course / "t.csv").write_text("ann,2026-04-02 9:00 UTC\nann,2026-04-01 9:00 UTC\n")
    warnings = take(course, hand_in(course, {"ann.ipynb": RIGHT}), timestamps=times)[2]
    assert read_time(course / "submitted/ann" / NAME) == datetime(2026, 4, 2, 9)
    assert "several rows" in warnings


def test_times_and_penalties_follow_a_corrected_zone(course):
    with (course / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with gradebook(course) as book:
        book.update_or_create_assignment(NAME, duedate="2026-04-01 06:00:00 UTC")
    (times := course / "t.csv").write_text("ann,2026-04-01 14:55\nbob,2026-04-01 14:55\n")
    set_zone(course, "UTC")
    inbox = hand_in(course, {"ann.ipynb": RIGHT, "bob.ipynb": RIGHT})
    assert grade(course, inbox, "--timestamps", times)["ann"]["score"] == "0"
    (course / "submitted/bob" / NAME / "timestamp.txt").write_text("2026-04-01 16:00:00 +0900")
    set_zone(course, "Asia/Tokyo")
    rows = {name: (row["score"], row["submitted_utc"]) for name, row in grade(course).items()}
    assert rows == {"ann": ("10", "2026-04-01 05:55:00"), "bob": ("0", "2026-04-01 07:00:00")}


def test_nbgrader_takes_a_due_dates_zone_rightly(course):
    nbgrader(course, "db", "assignment", "add", NAME, "--duedate", "2026-04-10 15:00:00 +0900")
    with gradebook(course) as book:
        assert book.find_assignment(NAME).duedate == datetime(2026, 4, 10, 6)
        assert run(course, "release", NAME) == 0  # loads the course's configuration here too
        for time in ("15:00:00 +09:00", "15:00 JST", "15:00:00 Asia/Tokyo", "01:00 -0500", "06:00"):
            due = book.update_or_create_assignment(NAME, duedate=f"2026-04-10 {time}").duedate
            assert due == datetime(2026, 4, 10, 6)


def test_manabas_download_brings_its_own_roster_and_times(course, capsys):
    set_zone(course, "Asia/Tokyo")
    people = [("0012", "u1", "山田 花子", "2026-04-02 13:05:00"), ("0013", "u2", "林 一", "")]
    files = {"r/0012@u1/a.ipynb": RIGHT, "r/reportlist.xlsx": manaba_list(people)}
    rows = grade(course, zipped(course.parent / "report.zip", files))
    assert {name: (row["score"], row["submitted_utc"]) for name, row in rows.items()} == {
        "0012@u1": ("10", "2026-04-02 04:05:00"),
        "林 一": ("", ""),
    }
    assert "read as a manaba download" in capsys.readouterr().out


def test_a_canvas_groups_members_come_from_the_roster(course, capsys):
    source = zipped(course.parent / "a.zip", {"team_1_42_900_a.ipynb": RIGHT})
    assert list(grade(course, source)) == ["team_1_42"]
    assert "seem to be groups" in capsys.readouterr().err
    people = {1: ("Sam Stranger", "Team_2"), 42: ("Ann Lee", "Team_1"), 43: ("Bo Kim", "Team_1")}
    listed = [f"{name},{number},{group}\n" for number, (name, group) in people.items()]
    (groups := course / "groups.csv").write_text(
        "name,canvas_user_id,group_name\n" + "".join(listed)
    )
    rows = grade(course, "--roster", groups)
    assert {k: row["score"] for k, row in rows.items()} == {
        "Ann Lee": "10",
        "Bo Kim": "10",
        "Sam Stranger": "",
    }

    table = "Student,ID,SIS User ID,Softmax (7)\nStranger,1,,\nLee,42,,{0}\nKim,43,,{0}\n"
    (course / "lms.csv").write_text(table.format(""))
    assert run(course, "export", NAME, "--into", "lms.csv") == 0
    assert (course / "grades" / f"{NAME}-upload.csv").read_text() == table.format(10)


def test_two_submissions_of_one_student_are_flagged(course):
    inbox = hand_in(course, {"al1.ipynb": RIGHT, "Ann Lee.ipynb": WRONG})
    (course / "list.csv").write_text("name,login\nAnn Lee,al1\n")
    rows = grade(course, inbox, "--roster", "list.csv")
    assert [row["status"] for row in rows.values()] == ["needs review"] * 2
