"""Rosters and tables of times as people save them."""

from datetime import datetime

import pytest

from attn_course.classroom.course import Course
from attn_course.classroom.intake.hand_in_times import read_times
from attn_course.classroom.intake.roster import Roster
from attn_course.classroom.intake.timestamp_files import in_utc
from attn_course.classroom.records import Record
from attn_course.errors import InputError
from attn_course.files.spreadsheets import parse_spreadsheet
from tests.support.downloads import manaba_list, workbook

TOKYO = Course(None, "en", 0, timezone="Asia/Tokyo")


def roster(data, encoding=None):
    data = data.encode() if isinstance(data, str) else data
    return Roster(parse_spreadsheet(data, "list.csv", "en", encoding))


def names(data, encoding=None):
    return list(roster(data, encoding).people.values())


def times(data, heading=None, order=None):
    found = read_times(roster(data), TOKYO, heading, order)
    return [in_utc(time, TOKYO) for time in found.times.values()]


def column(*cells):
    return "\n".join(["student,time", *(f's{n},"{cell}"' for n, cell in enumerate(cells))])


@pytest.mark.parametrize(
    "data",
    [
        "ida\nbob\n",
        "ida,Ida Lee,ida@email.example\nbob,Bob Kim,bob@email.example\n",
        "ida,Student\nbob,Student\n",
        "name,score\nida,1\nbob,2\nTotal,3\n",
        "ida;A;Tuesday\nbob;B;Friday\n",
        "login,mail\nida,ida@example.org\nbob,bob@example.org\n",
        "Kürzel,Nummer\nida,2026001\nbob,2026002\n",
        "Spring term,,\n\nname,room,seat\nida,1,2\nbob,1,3\n,,\n",
        workbook([["Spring term"], [], ["Name", "Number"], ["ida", 1], ["bob", 2]]),
    ],
    ids=range(9),
)
def test_everyone_is_read_with_or_without_a_header(data):
    listed = roster(data)
    assert list(listed.people.values()) == ["ida", "bob"] == names(listed.table.as_plain_csv())


@pytest.mark.parametrize("student", ["2026002", "Bob Kim", "kim_bob", "bk", "hw_1_2026002"])
def test_any_column_of_a_roster_without_a_header_finds_its_student(student):
    listed = roster("1,2026001,Ida,Lee,il@example.org\n2,2026002,Bob,Kim,bk@example.org\n")
    assert listed.rows_of(Record("", student)) == {1}
    assert not listed.rows_of(Record("", "2"))


@pytest.mark.parametrize("name", ["CONCEIÇÃO", "PÄÄKKÖNEN", "Zoë"])
def test_western_capitals_are_not_taken_for_japanese(name):
    listed = roster(f"name\n{name}\nada\n".encode("cp1252"))
    assert (list(listed.people.values()), listed.table.form) == ([name, "ada"], "cp1252")


def test_an_encoding_can_be_given():
    data = "name\n林\nada\n".encode("cp932")
    assert names(data, "cp932") == ["林", "ada"]
    with pytest.raises(InputError, match="is not in utf-8"):
        names(data, "utf-8")


@pytest.mark.parametrize("data", [b"PK\3\4 cut", b"\xd0\xcf\x11\xe0" + bytes(99) + b"x"])
def test_an_unreadable_workbook_is_refused(data):
    with pytest.raises(InputError, match="Save As"):
        roster(data)


def test_manabas_list_is_a_roster_and_a_table_of_times():
    data = manaba_list(
        [("0012", "u1", "山田 花子", "2026-04-02 13:05:00"), ("0013", "u2", "林 一", "")]
    )
    assert names(data) == names(roster(data).table.as_plain_csv()) == ["山田 花子", "林 一"]
    assert times(data) == [datetime(2026, 4, 2, 4, 5)]
    assert roster(data).rows_of(Record("", "x", "", "manaba", "u2@0013")) == {8}


def test_classrooms_rows_of_dates_and_points_are_no_students():
    data = "Last Name,First Name,Email Address,HW\nDate,,,Apr 10\nPoints,,,12\n"
    data += "Lee,Ada,a@example.org,\n"
    assert names(data) == ["Lee Ada"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-04-02 13:05"],
        ["2026/4/2 13:05:00 JST"],
        ["2026-04-02T04:05:00Z"],
        ["2026-04-02 06:05 UTC+2"],
        ["2026-04-02 06:05 Europe/Berlin"],
        ["2026年4月2日(木) 13時5分"],
        ["2026/04/02 午後1:05"],
        ["Thursday, 2 April 2026, 1:05 PM"],
        ["Apr 2, 2026 at 1:05 pm"],
        ["2-Apr-26 13:05"],
        ["4/2/2026 13:05", "4/13/2026 0:00"],
        ["2/4/2026 13:05", "13/4/2026 0:00"],
        ["Thu 02/04/2026 13:05"],
        ["Thu 04/02/2026 13:05"],
        ["13:05 2/4/2026", "0:00 13/4/2026"],
        ["02.04.2026 13:05"],
        ["46114.545138889"],
    ],
)
def test_times_as_people_write_them(cells):
    assert times(column(*cells))[0] == datetime(2026, 4, 2, 4, 5)


@pytest.mark.parametrize(
    ("cell", "order", "day"),
    [
        ("26/04/11", "ymd", 11),
        ("11/04/26", "dmy", 11),
        ("4/2/2026", "mdy", 2),
        ("02.04.26", "dmy", 2),
    ],
)
def test_two_readings_of_a_date_are_refused_until_the_order_is_given(cell, order, day):
    with pytest.raises(InputError, match=r"line 3.*--date-order"):
        times(column("2026-04-01 9:00", f"{cell} 9:00"))
    assert times(column(f"{cell} 9:00"), order=order) == [datetime(2026, 4, day)]


@pytest.mark.parametrize(
    "cell",
    ["13:05", "2026-04-02", "soon", "2026-04-02 1:05 XYZ", "Mon 2026-04-02 1:05", "4/13/2026 9:00"],
)
def test_an_unreadable_time_is_refused_by_line(cell):
    with pytest.raises(InputError, match="line 3"):
        times(column("13/4/2026 9:00", cell))


@pytest.mark.parametrize(
    "header",
    [
        "Submission due,Submitted at,Graded at",
        "Allow submissions from,Last modified (submission),Last modified (grade)",
        "提出期限,提出日時,採点日時",
        "due_at,time,lock_at",
    ],
)
def test_the_hand_in_time_is_told_from_other_times(header):
    data = f"name,{header}\nann,2026-04-01 9:00,2026-04-02 9:00,2026-04-03 9:00\n"
    assert times(data) == [datetime(2026, 4, 2)]
    assert f'"{header.split(",")[1]}"' in read_times(roster(data), TOKYO).decision


def test_an_unclear_time_column_is_refused_until_it_is_named():
    data = "name,First submitted,Last submitted\nann,2026-04-01 9:00,2026-04-02 9:00\n"
    with pytest.raises(InputError, match=r"(?s)--time-column.*First.*Last"):
        times(data)
    assert times(data, "last") == [datetime(2026, 4, 2)]


def test_dates_in_a_workbook_and_in_a_column_of_their_own():
    expected = [datetime(2026, 4, 2)]
    assert times(workbook([["name", "time"], ["ann", datetime(2026, 4, 2, 9)]])) == expected
    assert times("name,date,time\nann,2026-04-02,9:00\n") == expected


def test_no_student_is_taken_for_a_note():
    assert names("name\nMax\n#17\n") == ["Max", "#17"]


def test_a_workbook_with_too_many_cells_is_refused(monkeypatch):
    monkeypatch.setattr("attn_course.files.spreadsheets.MAX_CELLS", 3)
    with pytest.raises(InputError, match="the limit is 3 cells"):
        roster(workbook([["name", "id"], ["ann", 1]]))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_latin_letters_is_read_and_kept(encoding):
    listed = roster(data := "\ufeff氏名\nＡＮＮ　ＬＥＥ".encode(encoding))
    assert list(listed.people.values()) == ["ANN LEE"] and listed.table.as_bytes() == data
