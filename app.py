"""Attention Lab's dashboard. Start it with `streamlit run app.py`."""

from attn_app.main import run

run()
