"""The `attn-app` command: `streamlit run` on the installed dashboard."""

import sys
from pathlib import Path

from attn_app.streamlit_adapter import run_server
from attn_core import __version__


def main() -> None:
    """Print the version, or start the dashboard with any options of `streamlit run`."""
    options = sys.argv[1:]
    if "--version" in options:
        print(f"attn-app {__version__}")
        return
    package = Path(__file__).parent
    # Streamlit reads the theme from the .streamlit folder beside the script.
    home = package / "bundle" if (package / "bundle").is_dir() else package.parent
    run_server(home / "app.py", options, "attn-app")
