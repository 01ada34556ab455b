"""The photos, sounds and proteins that the lessons open on. sample_files/ credits their sources."""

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

FOLDER = Path(__file__).parent / "sample_files"
# For each photo: the row and column of a patch that is worth a first look.
PHOTOS = {"cat": (5, 8), "coffee": (10, 13)}
SOUNDS = ("english", "japanese")
PROTEINS = ("ubiquitin", "globin", "protease")


class Structure(NamedTuple):
    """A protein's sequence, where its residues lie, and which of them touch."""

    sequence: str
    coordinates: Array  # (n, 3), in ångströms
    touching: Flags


def photo(name: str) -> Image.Image:
    """Return a sample photo, in RGB."""
    with Image.open(FOLDER / f"{name}.jpg") as image:
        return image.convert("RGB")


@cache
def sound(name: str) -> Array:
    """Return a sample sound, or two seconds of "silence", as mono samples at 16 kHz."""
    if name == "silence":
        return np.zeros(2 * RATE, np.float32)
    return read_audio((FOLDER / f"{name}.flac").read_bytes())


@cache
def structure(name: str) -> Structure:
    """Return a sample protein. Its PDB file holds one atom for each residue."""
    lines = (FOLDER / f"{name}.pdb").read_text("ascii").splitlines()
    atoms = [line for line in lines if line.startswith("ATOM")]
    coordinates = np.array([[float(atom[at : at + 8]) for at in (30, 38, 46)] for atom in atoms])
    return Structure(
        "".join(LETTERS[atom[17:20]] for atom in atoms), coordinates, true_contacts(coordinates)
    )


def structure_of(sequence: str) -> Structure | None:
    """Return the sample protein that has this sequence, if there is one."""
    return next((s for s in map(structure, PROTEINS) if s.sequence == sequence), None)
