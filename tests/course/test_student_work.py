"""What a student wrote is graded, whatever else is in their file. So it is with `check`."""

import base64
import copy
import io
import json
import re

import pytest
from nbconvert.filters import markdown2html
from PIL import Image

from attn_course.classroom.grading import pictures
from attn_course.cli import main
from attn_course.runner.program import make_program
from attn_course.runner.student_file import Cell
from tests.support.answers import TEXTBOOK
from tests.support.instructor import NAME, content, editing, feedback, grade, hand_in, own_cell, run
from tests.support.notebooks import code_cell, find, solved

NUMPY = "import numpy as np\n"
SOFTMAX, ENTROPY = TEXTBOOK["softmax"], TEXTBOOK["attention_entropy"]
SHIFT = "def helper(x, axis):\n    return x - x.max(axis, keepdims=True)\n"
NO_SHIFT = "def helper(x, axis):\n    return x\n"
SHIFTED = """
def softmax(x, axis=-1):
    e = np.exp(helper(x, axis))
    return e / e.sum(axis, keepdims=True)
"""
LOG = "def helper(p):\n    return np.log(np.where(p > 0, p, 1))\n"
LOGGED = "def attention_entropy(p):\n    return -(p * helper(p)).sum(-1)\n"
TEMPERED = "T = 1\n" + SOFTMAX.replace("    e = ", "    x = x / T\n    e = ")
NOTICE = "# Commented out IPython magic to ensure Python compatibility.\n"
TIMED = NOTICE + "".join(f"# {line}\n" for line in f"%%time{SOFTMAX}".split("\n"))


def then(*scratch, **answers):
    notebook = solved(**answers)
    notebook["cells"] += map(code_cell, scratch)
    return notebook


# student: (work, score, words of the note)
CODE = {
    "overwrites": (solved(softmax=SOFTMAX + "softmax = softmax(np.ones(2))"), 10, "kept the function"),
    "deletes": (then("del softmax"), 10, "kept the function softmax"),
    "helpers": (solved(softmax=SHIFT + SHIFTED, attention_entropy=LOG + LOGGED), 10, "changes helper"),
    "helpers-below": (solved(softmax=SHIFTED + SHIFT, attention_entropy=LOGGED + LOG), 10, "changes helper"),
    "helpers-script": (NUMPY + SHIFT + SHIFTED + LOG + LOGGED, 10, "changes helper"),
    "helpers-export": ("# %%\n".join([NUMPY, SHIFTED + SHIFT, LOGGED + LOG]), 10, "changes helper"),
    "wrong-helper": (solved(softmax=NO_SHIFT + SHIFTED, attention_entropy=LOG + LOGGED), 9, "changes helper"),
    "later-helper": (then(SHIFT, softmax=SHIFTED), 10, ""),
    "mended-helper": (then(SHIFT, softmax=NO_SHIFT + SHIFTED), 10, "they correct it"),
    "mended-answer": (then(SHIFT + SHIFTED, softmax=NO_SHIFT + SHIFTED), 10, ""),
    "spoiled-answer": (then(NO_SHIFT + SHIFTED), 9, ""),
    "constant": (then("for T in (2, 5): pass", softmax=TEMPERED), 10, "changes T"),
    "builtin": (then("max = 3", softmax=SOFTMAX.replace("x - ", "max(0, 0) + x - ")), 10, "changes max"),
    "module": (then("np = 5"), 10, "changes np"),
    "seterr": (then("np.seterr(all='raise')"), 10, ""),
    "seterr-inside": (solved(softmax=SOFTMAX.replace("    return", "    np.seterr(divide='raise')\n    return")), 10, ""),
    "filters": (then("import warnings\nwarnings.simplefilter('error')"), 10, ""),
    "recursion": (then("import sys\nsys.setrecursionlimit(12)"), 10, ""),
    "printing": (then("np.set_printoptions(precision=1)", softmax=SOFTMAX.replace("    e = ", "    assert '0.25' in str(np.array([0.25]))\n    e = ")), 10, ""),
    "chdir": (then("import os\nos.chdir('..')", softmax="open('t', 'w').close()" + SOFTMAX.replace("    e = ", "    open('t').close()\n    e = ")), 10, ""),
    "colab": (f"{NUMPY}\n{TIMED}\n{NOTICE}# %matplotlib inline\n{ENTROPY}", 10, "magic"),
    "no-break": ((NUMPY + SOFTMAX + ENTROPY).replace(" ", "\u00a0"), 10, "spaces"),
    "full-width": (solved(softmax=SOFTMAX.replace(" = ", "\u3000=\u200b ")), 10, "spaces"),
}  # fmt: skip


def encoded(kind="png", size=(30, 20), mode="RGB", colour="red"):
    Image.new(mode, size, colour).save(file := io.BytesIO(), kind)
    return base64.b64encode(file.getvalue()).decode()


def attached(text, data, kind="png", name="image.png"):
    notebook = solved(explain=text)
    find(notebook, "explain")["attachments"] = {name: {f"image/{kind}": data}}
    return notebook


LINK = "![image.png](attachment:image.png)"
SVG = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>').decode()
MANY = [f"![](data:image/png;base64,{encoded(size=(30, n))})" for n in range(20, 32)]
# student: (work, pictures shown, whether one is left out)
PICTURES = {
    "attached": (attached(LINK, encoded()), 1, False),
    "named": (attached("See ![a](attachment:my%20plot.png).", encoded(), name="my plot.png"), 1, False),
    "unlinked": (attached("", encoded("jpeg"), "jpeg"), 1, False),
    "tag": (solved(explain=f'<img width=9 src="data:image/gif;base64,{encoded("gif")}" onload=x>'), 1, False),
    "in-script": (f'{NUMPY}{SOFTMAX}{ENTROPY}"""{MANY[0]}"""', 1, False),
    "many": (solved(explain="\n".join(MANY)), 10, True),
    "svg": (attached(LINK, SVG), 0, True),
    "huge": (attached(LINK, encoded(size=(5000, 4000), mode="1")), 0, True),
    "lost": (solved(explain=LINK), 0, True),
    "remote": (solved(explain="![x](https://example.org/x.png)"), 0, False),
}  # fmt: skip


def file_name(student, work):
    return f"{student}.py" if isinstance(work, str) else f"{student}.ipynb"


@pytest.fixture(scope="module")
def graded(new_course):
    course = new_course()
    files = {file_name(name, case[0]): case[0] for name, case in (CODE | PICTURES).items()}
    return course, grade(course, hand_in(course, files))


@pytest.mark.parametrize("student", CODE)
def test_grade_and_check_give_the_score_and_the_note(graded, student, tmp_path, capsys):
    work, score, note = CODE[student]
    row = graded[1][student]
    assert (row["score"], row["unmarked"]) == (str(score), "0") and note in row["notes"]
    (path := tmp_path / file_name(student, work)).write_bytes(content(work))
    main(["check", str(path), "--lang", "en"])
    out = capsys.readouterr().out
    assert f"pass: {score} of 10 points" in out and note in out


@pytest.mark.parametrize("student", PICTURES)
def test_pictures_reach_the_marker_as_pixels_only(graded, student):
    course, rows = graded
    _, count, is_left_out = PICTURES[student]
    assert rows[student]["unmarked"] == "2"
    assert ("left out a picture" in rows[student]["notes"]) == is_left_out
    notebook = json.loads((course / "autograded" / student / NAME / "softmax.ipynb").read_bytes())
    for page in (markdown2html(find(notebook, "explain")["source"]), feedback(course, student)):
        shown = re.findall(r'<img [^>]*src="data:image/png;base64,([^"]*)"', page)
        assert len(shown) == page.count("<img") == count and "onload" not in page
        assert ("cannot be shown" in page) == is_left_out
        for data in shown:
            red, green, _ = Image.open(io.BytesIO(base64.b64decode(data))).getpixel((5, 5))
            assert red > 250 and green < 5


def test_a_large_transparent_picture_is_scaled_down_onto_white():
    found = pictures.Pictures("en")
    data = encoded(size=(3200, 100), mode="RGBA", colour=(0, 0, 0, 0))
    found.with_marks(Cell("markdown", LINK, attachments=(("image.png", data),)), ())
    (uri,) = found.found.values()
    shown = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))
    assert (shown.size, shown.getpixel((0, 0))) == ((1600, 50), (255, 255, 255))


def test_odd_spaces_stay_in_strings():
    source = "a\u00a0= ['x\u00a0y', \"\"\"\n\u3000\"\"\"]  # it's\nb\u00a0= '\\'\u00a0'"
    names = {}
    for statement in make_program([Cell("code", source)], "en").statements:
        exec(statement.source, names)
    assert (names["a"], names["b"]) == (["x\u00a0y", "\n\u3000"], "'\u00a0")


def test_own_questions_keep_helpers_shared_state_and_given_settings(course):
    answers = {
        "double": "def helper(x): return 2 * x\ndef double(x): return helper(x)",
        "both": "def helper(x): return x + 1\ndef both(x): return helper(double(x))",
        "count": "n = 0\ndef count():\n    global n\n    n += 1\n    return n",
        "text": "def text(x): return str(np.array([x]))",
    }
    tests = "assert (double(3), both(3), count() + 1, text(0.126)) == (6, 7, count(), '[0.13]')"
    added = [own_cell("digits", "np.set_printoptions(precision=2)")]
    added += [own_cell(name, source, solution=True) for name, source in answers.items()]
    added.append(own_cell("own-test", tests, points=5))
    with editing(course) as notebook:
        notebook["cells"] += copy.deepcopy(added)
        # The model itself has to pass in a plain kernel.
        find(notebook, "both")["source"] = "def both(x): return double(x) + 1"
    assert run(course, "release", NAME) == 0
    work = solved()
    work["cells"] += [
        *copy.deepcopy(added),
        code_cell("np.set_printoptions(precision=1)\nn = 7\nboth = both(1)"),
    ]
    mended = solved()
    wrong = own_cell("both", answers["both"].replace("+", "-"), solution=True)
    mended["cells"] += [wrong if cell["id"] == "both" else cell for cell in added]
    find(mended, "double")["source"] = "def double(x): return x + x"
    mended["cells"].append(code_cell("def helper(x): return 1 + x"))
    rows = grade(course, hand_in(course, {"ada.ipynb": work, "bob.ipynb": mended}))
    assert (rows["ada"]["score"], rows["bob"]["score"]) == ("15", "15")
    assert "they correct it" in rows["bob"]["notes"]
