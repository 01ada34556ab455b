"""Downloads as LMSs make them and as people repack them."""

import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attn_course.classroom.course import Course
from attn_course.classroom.records import Records
from attn_course.classroom.senders import by_sender
from attn_course.files import archives
from tests.support.classes import NAIVE, NAME, content, grade, gradebook, hand_in, run, zipped
from tests.support.notebooks import blank, solved

RIGHT, WRONG = solved(), solved(softmax=NAIVE)
WHEN = "attempt_2026-04-01-09-00-00"


def students(tmp_path, names, encoding=None):
    path = zipped(tmp_path / "class.zip", dict.fromkeys(names, b"Name: A B (s_01)\n"), encoding)
    with archives.open_source(path, "en") as entries:
        groups = by_sender(entries, NAME, "softmax.ipynb", zipped=True)
    return {sender.student: sender.lms_id for sender in groups}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["doejane_12_345_01_softmax.ipynb", "roe_LATE_7_8_a_1_2_b.ipynb", "poe_9_text.html"],
         {"doejane_12": "12", "roe_7": "7", "poe_9": "9"}),
        (["anon_a1B_55_x.ipynb", "LATE_anon_77_x.ipynb", "_31_41_x.ipynb"],
         {"anon_a1B": "a1B", "anon_77": "77", "31": "31"}),
        (["Jane Doe_41_assignsubmission_file/a.ipynb", "Jane Doe_42_assignsubmission_file_/a.ipynb",
          "Ro_e_43_assignsubmission_file_a.ipynb"],
         {"Jane Doe_41": "41", "Jane Doe_42": "42", "Ro_e_43": "43"}),
        (["Solo_5_assignsubmission_file/deep/er/a.ipynb"], {"Solo_5": "5"}),
        ([f"HW_1_j_doe_{WHEN}_a_b.ipynb", f"HW_1_roe_{WHEN}_a.ipynb"], {"j_doe": "j_doe", "roe": "roe"}),
        ([f"HW_s_01_{WHEN}_a.ipynb", f"HW_s_01_{WHEN}.txt"], {"s_01": "s_01"}),
        (["download/doe_1_2_a.ipynb", "__MACOSX/download/._doe_1_2_a.ipynb"], {"doe_1": "1"}),
        (["class/ann.ipynb", "class/bo.b.py", "class/.DS_Store", "class/Thumbs.db"], {"ann": "", "bo.b": ""}),
        (["class\\ann\\x.ipynb", "class\\bob\\x.ipynb"], {"ann": "", "bob": ""}),
        (["ann/softmax (1).ipynb", "ann/softmax.ipynb"], {"ann": ""}),
        (["ann/01_softmax/softmax.ipynb"], {"ann": ""}),
        (["ann.ipynb", "ann (2).ipynb", ".ipynb_checkpoints/ann-checkpoint.ipynb"], {"ann": ""}),
    ],
)  # fmt: skip
def test_who_handed_in_what(tmp_path, names, expected):
    assert students(tmp_path, names) == expected


@pytest.mark.parametrize(
    ("name", "encoding", "form"),
    [
        ("表 ソウタ", "cp932", "NFC"),  # both hold the byte of a backslash
        ("林", "cp932", "NFC"),
        ("ゴトウ", "utf-8", "NFD"),
        ("ゴトウ", None, "NFD"),
        ("Müller", "cp437", "NFC"),
    ],
)
def test_names_survive_their_encoding(tmp_path, name, encoding, form):
    stored = unicodedata.normalize(form, f"{name}/softmax.ipynb")
    assert students(tmp_path, [stored], encoding) == {name: ""}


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
