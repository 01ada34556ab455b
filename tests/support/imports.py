"""Read import statements from the source, without running it."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("attn_core", "attn_course", "attn_app")


def python_files(*places):
    """List the Python files in these folders, or these files themselves."""
    files = []
    for place in places:
        path = ROOT / place
        files += sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return files


def imports_of(path):
    """Yield the dotted name of all that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def top_level_imports(*places):
    """Return the packages that these files or folders import."""
    return {name.split(".")[0] for path in python_files(*places) for name in imports_of(path)}
