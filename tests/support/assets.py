"""Fetch Pyodide, NumPy for it, and axe-core, so that browser tests need no other host."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".test-assets"
PACKAGES = {"pyodide": "pyodide@314.0.8", "axe": "axe-core@4.14.1"}
WASM = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14", "--only-binary=:all:"]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, package in PACKAGES.items():
            pack = [shutil.which("npm") or "npm", "pack", "--silent", package]
            packed = subprocess.check_output(pack, cwd=scratch, text=True).strip()
            with tarfile.open(Path(scratch, packed)) as archive:
                archive.extractall(Path(scratch, name), filter="data")
            shutil.copytree(Path(scratch, name, "package"), FOLDER / name, dirs_exist_ok=True)
    # The npm package has no wheels, so NumPy's own wasm wheel takes the place of Pyodide's.
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", FOLDER / "pyodide"]
    subprocess.run([*pip, *WASM, "numpy==2.6.0rc1"], check=True)
    wheel, lock = next(FOLDER.glob("pyodide/*.whl")), FOLDER / "pyodide/pyodide-lock.json"
    index = json.loads(lock.read_bytes())
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    index["packages"]["numpy"] |= {"file_name": wheel.name, "sha256": digest}
    lock.write_text(json.dumps(index))
    (FOLDER / "ready").touch()
