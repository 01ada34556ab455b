"""Temporary changes to this process's surroundings."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def environment_variables(**values: str) -> Iterator[None]:
    """Set environment variables, and put the whole environment back afterwards."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let the modules in a folder be imported, without bytecode, and forget them afterwards."""
    before, loaded = (sys.path, sys.dont_write_bytecode), set(sys.modules)
    sys.path, sys.dont_write_bytecode = [*sys.path, str(folder)], True
    try:
        yield
    finally:
        sys.path, sys.dont_write_bytecode = before
        sys.path_importer_cache.pop(str(folder), None)
        for name in sys.modules.keys() - loaded:
            top = name.partition(".")[0]
            if top not in loaded and any((folder / f"{top}{end}").exists() for end in ("", ".py")):
                del sys.modules[name]
