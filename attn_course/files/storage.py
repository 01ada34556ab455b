"""Saving, listing and hashing files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def save(path: Path, content: bytes | str) -> None:
    """Write a file whole or not at all, so that a kill never leaves half of it."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def contents(folder: Path) -> list[Path]:
    """List what is directly in a folder, less what editors and Python leave behind."""
    return sorted(path for path in folder.glob("[!.]*") if path.name != "__pycache__")


def digest(parts: Iterable[object]) -> str:
    """Return one SHA-256 hash of texts, bytes, and the names and contents of files and folders."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            inner = [*contents(part)] if part.is_dir() else [part.read_bytes()]
            part = part.name + digest(inner)
        data = part if isinstance(part, bytes) else str(part).encode(errors="replace")
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()
