"""Who handed in which file, from the names that Canvas, Moodle and Blackboard give them."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from attn_course.errors import InputError
from attn_course.files.archives import ArchiveFile
from attn_course.files.text import decode

_MOODLE = re.compile(r"(.*)_(\d+)_assignsubmission_[a-z]+_?(.*)", re.S)
_BLACKBOARD = re.compile(r"(.+)_[^_\d]+_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.S)
_CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?(?P<anon>anon)_(?P<code>[A-Za-z\d]+)"
    r"|(?P<name>.*?)_(?P<late>(?:LATE|late)_)?(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html|(?(anon)(?P<plain>.+)|(?!)))",
    re.S,
)
_WORK = re.compile(r".*\.(ipynb|py|zip)\b.*", re.I | re.S)


@dataclass(frozen=True)
class Sender:
    student: str
    name: str = ""
    lms: str = ""
    lms_id: str = ""


@dataclass(frozen=True)
class Upload:
    entry: ArchiveFile
    file: str  # as the student named it
    time: datetime | None = None  # in the LMS's time zone
    order: int = 0  # a later upload has a larger number
    late: bool = False


def by_sender(
    entries: list[ArchiveFile], assignment: str, notebook: str, zipped: bool
) -> dict[Sender, list[Upload]]:
    while _is_wrapped(entries, assignment, notebook, zipped):
        entries = [replace(entry, parts=entry.parts[1:]) for entry in entries]
    usernames = _blackboard_usernames(entries, assignment)
    groups = defaultdict(list)
    for entry in entries:
        top, file, is_loose = entry.parts[0], entry.parts[-1], len(entry.parts) == 1
        if found := _MOODLE.fullmatch(top):
            sender = Sender(f"{found[1]}_{found[2]}", found[1], "moodle", found[2])
            upload = Upload(entry, found[3] if is_loose else file)
        elif is_loose and (found := _BLACKBOARD.fullmatch(top)) and (time := _time(found[2])):
            sender = Sender(usernames[found[1]], "", "blackboard", usernames[found[1]])
            upload = Upload(entry, found[3] or file, time)
        elif is_loose and (found := _CANVAS.fullmatch(top)):
            name, number = found["name"] or found["anon"] or "", found["id"] or found["code"]
            sender = Sender(f"{name}_{number}".lstrip("_"), found["name"] or "", "canvas", number)
            late, order = bool(found["late"] or found["late_anon"]), int(found["attachment"] or 0)
            upload = Upload(entry, found["file"] or found["plain"] or file, None, order, late)
        else:
            sender, upload = (
                Sender(_owner(top, assignment, notebook) if is_loose else top),
                Upload(entry, file),
            )
        groups[sender].append(upload)
    return groups


def _owner(file: str, assignment: str, notebook: str) -> str:
    """
    >>> _owner("bob_softmax.ipynb", "01_softmax", "softmax.ipynb")
    'bob'
    """
    title = f"(?:{re.escape(assignment)}|{re.escape(_stem(notebook))})"
    return re.sub(rf"^{title}[-_ ]+(?=.)|(?<=.)[-_ ]+{title}$", "", _stem(file), count=1)


def _stem(file: str) -> str:
    """
    >>> _stem("ada.lovelace (2).ipynb.txt"), _stem("ada.pdf")
    ('ada.lovelace', 'ada')
    """
    return re.sub(r"(?i)(?: ?\(\d{1,2}\))?(?:\.(?:ipynb|py)\b.*|\.\w{1,5})$", "", file) or file


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _is_wrapped(entries: list[ArchiveFile], assignment: str, notebook: str, zipped: bool) -> bool:
    """Whether all is in one folder that is the class, and not a single student."""
    if len({entry.parts[0] for entry in entries}) != 1 or min(len(e.parts) for e in entries) < 2:
        return False
    if _MOODLE.fullmatch(entries[0].parts[0]):
        return False
    inner = {entry.parts[1] for entry in entries if _WORK.fullmatch(entry.parts[-1])}
    if any(p.fullmatch(name) for name in inner for p in (_MOODLE, _BLACKBOARD, _CANVAS)):
        return True
    if any(name.startswith((assignment, _stem(notebook))) for name in inner):
        return False
    folders = {name for name in inner if not _WORK.fullmatch(name)}
    return len(folders) > 1 or (zipped and (len(inner) > 1 or bool(folders)))


def _blackboard_usernames(entries: list[ArchiveFile], assignment: str) -> dict[str, str]:
    """`title_username` can be cut in several places, since both may hold underscores."""
    matches = [(found, e) for e in entries if (found := _BLACKBOARD.fullmatch(e.parts[0]))]
    heads = {found[1] for found, _ in matches}
    shared = os.path.commonprefix(list(heads))  # noqa: RUF071 (these are no paths)
    title = shared[: shared.rfind("_") + 1]
    if title.startswith(f"{assignment}_"):
        title = f"{assignment}_"
    usernames = {head: head.removeprefix(title) or head for head in heads}
    for found, entry in matches:
        if not found[3] and entry.size < 100_000:  # a receipt, which starts "Name: … (username)"
            try:
                named = re.match(r".*\((.+)\)\s*$", decode(entry.read("en")).split("\n")[0])
            except InputError:
                continue
            if named and found[1].endswith(f"_{named[1]}"):
                usernames[found[1]] = named[1]
    return usernames
