"""The `attn-app` command: `streamlit run` on the installed dashboard."""

import sys
from pathlib import Path

from streamlit.web import cli


def main() -> None:
    package = Path(__file__).parent
    # Streamlit reads the theme from the .streamlit folder beside the script.
    home = package / "bundle" if (package / "bundle").is_dir() else package.parent
    cli.main(["run", str(home / "app.py"), *sys.argv[1:]], prog_name="attn-app")
