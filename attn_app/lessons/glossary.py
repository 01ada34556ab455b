import streamlit as st

from attn_app import texts
from attn_app.lesson import Lesson

page = Lesson("glossary")
t = page.t
english, japanese, own = (texts.page_messages(lang, "glossary") for lang in ("en", "ja", t.lang))

wish = page.text("text", "").strip().casefold()
rows = []
for key in (key for key in own if key.startswith("term.")):
    _, lesson, _ = key.split(".")
    names, meaning = (
        [side[key].split("|")[0] for side in (english, japanese)],
        own[key].split("|")[1],
    )
    if wish in " ".join([*names, meaning]).casefold():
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
