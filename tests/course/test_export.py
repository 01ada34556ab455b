"""Reading people's spreadsheets, and filling in the LMS's."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attn_course.classroom.assignment import load_notebook
from attn_course.classroom.course import Course
from attn_course.classroom.intake import roster
from attn_course.classroom.intake.timestamps import times_in
from attn_course.classroom.nbgrader_adapter import CellGrade, SubmissionScore
from attn_course.classroom.records import Record
from attn_course.classroom.reports import export
from attn_course.classroom.reports.scores import ScoreRow
from attn_course.errors import InputError
from attn_course.files.spreadsheets import read_spreadsheet
from tests.support.classes import NAME, grade, mark, run, zipped
from tests.support.notebooks import solved

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),HW 1: Softmax (71),Final Score
    Points Possible,,,,,5.00,12.00,(read only)
"Doe, Jane",1,007,jd,A,4.50,{},90.00
"Roe, Rick",2,008,rr,A,,EX,
"Poe, Pat",3,009,pp,A,3.00,,60.00
"""
MOODLE = """ID,フルネーム,メールアドレス,ステータス,評点,最大評点,評点は変更可能です,最終更新日時 (提出)
参加者1,山田 花子,h@example.org,提出済み,{},12.00,Yes,2026年 4月 1日(水曜日) 09:00
参加者3,田中 一,t@example.org,提出なし,,12.00,Yes,-
"""
GERMAN = """ID;Vollständiger Name;Status;Punkte;Bestwertung;Änderbar
Teilnehmer/in1;Jörg Müller;Abgegeben;{};12,00;Ja
Teilnehmer/in3;Zoë Maß;Keine Abgabe;;12,00;Ja
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"HW [Total Pts: 12 Score] |9"
"Doe"\t"Jane"\t"1"\t"{}"
"Poe"\t"Pat"\t"3"\t""
"""


def row(student, lms="", lms_id="", score=7.5):
    result = SubmissionScore({"q": CellGrade(score, None, 0, False)}) if score is not None else None
    return ScoreRow(Record(student, student, "", lms, lms_id), "graded", [], result)


@pytest.fixture(scope="module")
def fill(new_course):
    course = Course.open(new_course())

    def fill(data, rows, column=None, out_of=None):
        (path := course.root / "lms.csv").write_bytes(data)
        table = read_spreadsheet(path, "en")
        said = export.fill(course, load_notebook(course, NAME), rows, table, column, out_of)
        return table.as_bytes(), "\n".join(said)

    return fill


@pytest.mark.parametrize("start", ["", "\ufeff", "Grades for spring\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("lms", "text", "encoding", "score"),
    [
        ("canvas", CANVAS, "utf-8", "7.5"),
        ("canvas", CANVAS.replace(",", ";").replace(".", ","), "utf-8", "7,5"),
        ("canvas", CANVAS.replace(",", ";"), "utf-8", "7.5"),
        ("canvas", CANVAS.replace('",1,', '",1.0,'), "utf-8", "7.5"),
        ("moodle", MOODLE, "cp932", "7.5"),
        ("moodle", MOODLE, "utf-16-be", "7.5"),
        ("moodle", GERMAN, "cp1252", "7,5"),
        ("blackboard", BLACKBOARD, "utf-16-le", "7.5"),
    ],
)
def test_only_the_score_changes(fill, lms, text, encoding, score, newline, start):
    def saved(cell):
        mark = "\ufeff" * (encoding == "utf-16-be")
        return (mark + start + text.format(cell)).replace("\n", newline).encode(encoding, "ignore")

    rows = [row("jane", lms, "1"), row("rick", lms, "2"), row("gone", lms, "44")]
    written, said = fill(saved(""), rows)
    assert written == saved(score)
    assert "gone" in said and "matched no submission (1)" in said


def test_no_score_is_no_zero_and_a_changed_score_is_reported(fill):
    rows = [row("jane", "canvas", "1"), row("pat", "canvas", "3", None)]
    written, said = fill(CANVAS.format("3").encode(), rows)
    assert written.decode() == CANVAS.format("7.5")
    assert "need review (1): pat" in said and "jane (3 → 7.5)" in said


def test_another_maximum_is_noticed_and_can_be_scaled_to(fill):
    data, rows = CANVAS.replace("12.00", "100"), [row("jane", "canvas", "1")]
    assert "--out-of 100" in fill(data.format("").encode(), rows)[1]
    assert fill(data.format("").encode(), rows, out_of=100)[0].decode() == data.format("62.5")


def test_an_unclear_column_is_never_guessed(fill):
    data, rows = CANVAS.replace("Softmax", "Week one"), [row("jane", "canvas", "1")]
    with pytest.raises(InputError, match=r"(?s)--column.*Quiz.*Week one"):
        fill(data.format("").encode(), rows)
    assert fill(data.format("").encode(), rows, "week")[0].decode() == data.format("7.5")


@pytest.mark.parametrize("student", ["Jane Doe", "doe_jane", "JD", "7"])
def test_a_folders_name_finds_its_row(fill, student):
    assert fill(CANVAS.format("").encode(), [row(student)])[0].decode() == CANVAS.format("7.5")


def test_a_plain_list_gets_a_new_column_and_no_formula(fill):
    written, _ = fill(b"name,group\nann,-1\n=cmd(),-\n", [row("ann"), row("=cmd()")])
    assert written == b"name,group,01_softmax\nann,-1,7.5\n'=cmd(),-,7.5\n"


def test_namesakes_are_not_matched(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,id\nAnn Lee,1\nAnn Lee,2\nBo,3\n")
    records = [row(name).record for name in ("Ann Lee", "Bo")]
    assert {
        n: r.student for n, r in roster.match(read_spreadsheet(path, "en"), records).items()
    } == {3: "Bo"}


@given(st.text(alphabet='a猫é,;\t"\r\n =', max_size=60))
def test_any_table_is_written_back_as_it_was(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(data := f"id{text}".encode())
    assert read_spreadsheet(path, "en").as_bytes() == data


def times(tmp_path, *cells):
    lines = ["student,time", *(f's{n},"{cell}"' for n, cell in enumerate(cells))]
    (path := tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
    return [
        *times_in(
            read_spreadsheet(path, "en"), Course(tmp_path, "en", 0, timezone="Asia/Tokyo")
        ).values()
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-04-02 13:05"],
        ["2026/4/2 13:05:00 JST"],
        ["2026-04-02T04:05:00Z"],
        ["2026-04-02 06:05 UTC+2"],
        ["2026年4月2日(木) 13時5分"],
        ["Thursday, 2 April 2026, 1:05 PM"],
        ["4/2/2026 13:05", "4/13/2026 0:00"],
        ["2/4/2026 13:05", "13/4/2026 0:00"],
        ["02.04.2026 13:05"],
    ],
)
def test_times_as_people_write_them(tmp_path, cells):
    assert times(tmp_path, *cells)[0] == datetime(2026, 4, 2, 4, 5)


@pytest.mark.parametrize(
    "cell", ["4/2/2026 13:05", "13:05", "2026-04-02", "soon", "2026-04-02 1:05 XYZ"]
)
def test_an_unclear_time_is_refused_by_line(tmp_path, cell):
    with pytest.raises(InputError, match="line 3"):
        times(tmp_path, "2026-04-01 9:00", cell)


def test_the_command_warns_of_unmarked_answers_and_leaves_the_original(course, capsys):
    grade(course, zipped(course.parent / "a.zip", {"doe_1_5_a.ipynb": solved(explain="Gaps.")}))
    (path := course.parent / "lms.csv").write_text(CANVAS.format(""))
    upload = course / "grades" / f"{NAME}-upload.csv"
    assert run(course, "export", NAME, "--into", path) == 0
    assert "not final: doe_1" in capsys.readouterr().out and upload.read_text() == CANVAS.format(
        "10"
    )
    mark(course, "doe_1", 1.5)
    assert run(course, "export", NAME, "--into", path) == 0
    assert "not final" not in capsys.readouterr().out and upload.read_text() == CANVAS.format(
        "11.5"
    )
    assert run(course, "export", NAME, "--into", path, "--output", path) == 2
    assert path.read_text() == CANVAS.format("")
