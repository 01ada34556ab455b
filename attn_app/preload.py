"""Import all that a page can need, in one thread, before any page runs.

Each visitor's script has a thread of its own. Libraries look for each other in `sys.modules`,
where they would find one that another thread has only half imported.
"""

import importlib
import pkgutil

# Libraries that are otherwise imported on first use, by us or by Streamlit and Arrow.
LIBRARIES = ("pandas", "pyarrow.pandas_compat", "huggingface_hub.file_download", "tqdm", "pyvips")
PACKAGES = ("attn_core", "attn_app")


def import_everything() -> None:
    """Import the late libraries, and every module of ours but the pages, which are scripts."""
    for name in LIBRARIES:
        importlib.import_module(name)
    for name in PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
