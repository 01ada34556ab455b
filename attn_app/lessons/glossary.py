"""The glossary: every term in English and Japanese, with a link to its lesson."""

import streamlit as st

from attn_app.ui import page_text
from attn_app.ui.lesson import Lesson
from attn_app.ui.words import search_form

page = Lesson("glossary")
t = page.t
english, japanese, own = (
    page_text.page_messages(lang, "glossary") for lang in ("en", "ja", t.lang)
)

search = search_form(page.text_input("text", ""))
rows = []
for key in (key for key in own if key.startswith("term.")):
    _, lesson, _ = key.split(".")
    names, meaning = (
        [side[key].split("|")[0] for side in (english, japanese)],
        own[key].split("|")[1],
    )
    readings = japanese[key].split("|")[2:]
    if any(search in search_form(text) for text in (*names, meaning, *readings)):
        path = "./" if lesson == "start" else lesson
        link = f"[{t('pages.' + lesson)}]({path}?lang={t.lang})"
        rows.append(f"| **{names[0]}** | **{names[1]}** | {meaning} {link} |")
if rows:
    st.container(key="glossary").markdown(
        "\n".join(
            [
                f"| English | 日本語 | {t('meaning')} |",
                "|---|---|---|",
                *sorted(rows, key=lambda row: row.split("**")[1].casefold()),
            ]
        )
    )
else:
    st.info(t("nothing"))
page.finish()
