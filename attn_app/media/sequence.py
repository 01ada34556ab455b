"""Read a protein, as people paste or save it, into capital one-letter codes."""

import re
import unicodedata

from attn_app.media.errors import UploadError, check_size
from attn_course.files.text import decode

MIN_RESIDUES, MAX_RESIDUES = 8, 400
MAX_CHARACTERS = 20_000
_NAMES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR"
LETTERS = dict(zip(_NAMES.split(), "ACDEFGHIKLMNPQRSTVWY", strict=True))
RARE = "BOUXZ"  # two rare amino acids, and three codes for uncertain ones


def read_sequence(text: str) -> str:
    """Return the one-letter codes in a pasted sequence, or raise UploadError.

    Spaces, numbering, an alignment's gaps and a final stop are left out.

    >>> read_sequence(">sp|P1 test\\n 1 mqif vk-tl\\n 9 TG*")
    'MQIFVKTLTG'
    """
    if len(text) > MAX_CHARACTERS:
        raise UploadError("characters", limit=MAX_CHARACTERS)
    text = unicodedata.normalize("NFKC", text)
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")  # such as a byte-order mark
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith((";", "#"))]
    if (count := sum(line.startswith(">") for line in lines)) > 1:
        raise UploadError("several", count=count)
    # Whatever stands above FASTA's header, or GenBank's, is no part of the sequence.
    headers = [at for at, line in enumerate(lines) if line[0] == ">" or line == "ORIGIN"]
    lines = lines[headers[0] + 1 :] if headers else lines
    if len(lines) == 1 and re.fullmatch(r"(?=.*\d)[\w.]{4,15}", lines[0]):
        raise UploadError("identifier")
    letters = re.sub(r"[\s\d.\-]|//$", "", "".join(lines)).removesuffix("*")
    for place, letter in enumerate(letters, 1):
        if not letter.isascii() or letter.upper() not in (*LETTERS.values(), *RARE):
            raise UploadError("letter", place=place, code=ord(letter))
    letters = letters.upper()
    threes = [letters[at : at + 3] for at in range(0, len(letters), 3)]
    if all(name in LETTERS for name in threes):
        letters = "".join(LETTERS[name] for name in threes)
    if len(letters) >= MIN_RESIDUES and set(letters) <= set("ACGTUN") and len(set(letters)) > 2:
        raise UploadError("dna")
    if not MIN_RESIDUES <= len(letters) <= MAX_RESIDUES:
        raise UploadError("length", count=len(letters), low=MIN_RESIDUES, high=MAX_RESIDUES)
    return letters


def read_fasta(data: bytes) -> str:
    """Return the one-letter codes in a sequence file, or raise UploadError."""
    check_size(data)
    text = decode(data[: 4 * MAX_CHARACTERS + 4])
    if "\0" in text or text.startswith(("{\\rtf", "%PDF", "HEADER ", "ATOM ", "data_")):
        raise UploadError("format")
    return read_sequence(text)
