"""The Practice page: real Pyodide in Chromium, and a server that trusts nothing."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attn_app.practice import replies
from attn_course.catalog import PAGES
from attn_course.judge import EXERCISES, describe, make_cases, wire
from tests.support.answers import TEXTBOOK, body, define
from tests.support.browser import dashboard, expect, settle
from tests.support.classes import NAIVE, grade, hand_in
from tests.support.pages import charts, prose, visit


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(assets, browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=assets)) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        with dashboard(
            env={"ATTN_PYODIDE_URL": f"http://127.0.0.1:{files.server_port}/pyodide"}
        ) as app:
            yield app.url
        files.shutdown()


def run(page, code, *phrases):
    page.get_by_role("textbox", name="Your code").fill(code.strip())
    page.get_by_role("button", name="Run", exact=True).click()
    for phrase in phrases:
        expect(page.locator(".st-key-verdict")).to_contain_text(phrase, timeout=90_000)


def test_a_learner_solves_an_assignment_and_hands_it_in(site, browser, course):
    page = browser.new_page()
    page.goto(f"{site}/practice?lang=en")
    run(
        page,
        NAIVE.replace("    e =", "    print('<b>seen</b>')\n    e ="),
        "exp overflows",
        "<b>seen</b>",
    )
    run(page, "def softmax(x):\n    return (x", "cannot read", "your code:2")
    run(page, body("softmax", "y = 1\nreturn y / 0")[1], "ZeroDivisionError", "your code:3")
    run(page, body("softmax", "while True: pass")[1], "did not finish")
    run(page, TEXTBOOK["softmax"], "All right")
    expect(page.locator(".st-key-figure-yours svg.marks")).to_be_visible()
    page.get_by_label("Your written answer").fill("Only gaps matter.")

    page.reload()
    expect(page.get_by_role("textbox", name="Your code")).to_contain_text(
        "keepdims", timeout=30_000
    )
    expect(page.get_by_text("✓ softmax")).to_be_visible()
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="attention_entropy").click()
    editor = page.get_by_role("textbox", name="Your code")
    expect(editor).to_contain_text("def attention_entropy")
    editor.fill("def f():")
    editor.press("End"), editor.press("Enter"), editor.press("x")
    assert editor.inner_text() == "def f():\n    x" and editor.locator(".tok-keyword").count() == 1
    editor.press("Escape"), page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_focused()
    run(page, TEXTBOOK["attention_entropy"], "All right")
    with page.expect_download() as work:
        page.get_by_role("button", name="Download my work").click()
    row = grade(course, hand_in(course, {"me.ipynb": work.value.path().read_bytes()}))["me"]
    assert (row["status"], row["score"], row["unmarked"]) == ("graded", "10", "2")

    for name in list(EXERCISES)[2:]:  # in 32-bit WebAssembly too, a right answer is right
        settle(page)
        page.get_by_role("combobox").click()
        page.get_by_role("combobox").press_sequentially(name[:12])
        page.get_by_role("option", name=f"· {name}").first.click()
        expect(editor).to_contain_text(f"def {name}(")
        run(page, TEXTBOOK[name], "All right")


def test_without_pyodide_the_notebook_is_offered(site, browser):
    page = browser.new_page()
    page.context.route("**/pyodide/**", lambda route: route.abort())
    page.goto(f"{site}/practice?lang=en")
    settle(page)
    run(page, "pass", "could not be loaded", "softmax.ipynb")


def reply_of(name, function):
    calls = wire.loads(replies.cases_for_browser(name).encode())
    return wire.dumps([{}, *({"value": function(*a, **k), "after": []} for a, k in calls)]).decode()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", EXERCISES)
def test_a_right_answer_makes_the_right_table(name):
    reply = reply_of(name, define(name, ""))
    outcome = replies.judge_reply(name, reply)
    assert outcome.verdict.passed and 3 * len(reply) < replies.MAX_REPLY
    np.testing.assert_allclose(outcome.table, replies.right_table(name), atol=1e-9)
    assert "expected" in charts(visit("practice", "ja", function=name))


plain = st.recursive(
    st.none() | st.floats() | st.text(max_size=5) | st.integers(),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["value", "after", "error", "detail", "printed"]), plain))
def test_any_reply_gets_a_verdict(entry):
    reply = wire.dumps([entry] * (len(make_cases("softmax")) + 2)).decode()
    assert describe(replies.judge_reply("softmax", reply).verdict)


@pytest.mark.parametrize(
    "reply", [None, 3, {}, "[]", "[" * 10**5, "x" * 3_000_000, "\ud800"], ids=range(7)
)
def test_a_malformed_reply_is_not_plain_data(reply):
    assert replies.judge_reply("softmax", reply).verdict.mistake == "not_plain"


def test_a_graded_course_hides_the_answers(monkeypatch):
    monkeypatch.setenv("ATTN_GRADED", "1")
    assert "switched off" in prose(visit("practice"))
    for name in PAGES:
        code = "".join(element.value for element in visit(name, answered=False).code)
        assert not [
            function
            for function in EXERCISES
            if f"{function}(\n" in code or f"def {function}(" in code
        ]
        assert "def naive_softmax" not in code


def test_the_glossary_finds_a_term_in_either_language():
    assert "**residual path** | **残差接続**" in prose(visit("glossary", text="残差"))
    assert "softmax" not in prose(visit("glossary", text="残差"))
    assert visit("glossary", text="zzz").info
