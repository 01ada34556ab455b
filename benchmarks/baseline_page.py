"""The peer for a lesson: four heatmaps, built the way Altair's gallery builds one."""

import altair as alt
import numpy as np
import streamlit as st

from attn_core import softmax

for head in softmax(np.random.default_rng(0).normal(size=(4, 12, 12))):
    cells = [{"i": i, "j": j, "weight": float(weight)} for (i, j), weight in np.ndenumerate(head)]
    grid = alt.Chart({"values": cells}).encode(x="j:O", y="i:O")
    labels = grid.mark_text().encode(text=alt.Text("weight:Q", format=".2f"))
    st.altair_chart(grid.mark_rect().encode(color="weight:Q") + labels)
