"""The samples that ship with the dashboard. samples/CREDITS.md gives their sources."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from attn_app.media.audio import read_audio
from attn_app.media.sequence import LETTERS
from attn_core.modalities.contacts import true_contacts
from attn_core.modalities.spectrograms import RATE
from attn_core.support.arrays import Array, Flags

FOLDER = Path(__file__).parent / "samples"
# For each photo: the row and column of a patch that is worth a first look.
PHOTOS = {"cat": (5, 8), "coffee": (10, 13)}
SOUNDS = ("en", "ja")
PROTEINS = ("ubiquitin", "globin", "protease")


class Structure(NamedTuple):
    sequence: str
    places: Array  # (n, 3), in ångströms
    touching: Flags


def photo(name: str) -> Image.Image:
    with Image.open(FOLDER / f"{name}.jpg") as image:
        return image.convert("RGB")


@cache
def sound(name: str) -> Array:
    if name == "silence":
        return np.zeros(2 * RATE, np.float32)
    return read_audio((FOLDER / f"{name}.flac").read_bytes())


@cache
def structure(name: str) -> Structure:
    """The files hold one atom for each residue, in the PDB format's fixed columns."""
    lines = (FOLDER / f"{name}.pdb").read_text("ascii").splitlines()
    atoms = [line for line in lines if line.startswith("ATOM")]
    places = np.array([[float(atom[at : at + 8]) for at in (30, 38, 46)] for atom in atoms])
    return Structure("".join(LETTERS[atom[17:20]] for atom in atoms), places, true_contacts(places))


def structure_of(sequence: str) -> Structure | None:
    return next((s for s in map(structure, PROTEINS) if s.sequence == sequence), None)
