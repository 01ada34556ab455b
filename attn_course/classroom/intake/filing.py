"""File each student's work where nbgrader expects it: submitted/STUDENT/ASSIGNMENT/."""

import json
import re
from collections import defaultdict

from tqdm import tqdm

from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course, first_few
from attn_course.classroom.intake.timestamps import in_utc, read_time, store_time
from attn_course.classroom.intake.versions import (
    WORTH_READING,
    OtherAssignment,
    Versions,
    read_versions,
)
from attn_course.classroom.records import Record, Records
from attn_course.errors import InputError
from attn_course.files.archives import Stamp
from attn_course.files.storage import contents, digest, save
from attn_course.lms.base import LMS, Submitter, Upload
from attn_course.runner.student_file import StudentFile


class Filing:
    """Copies one download into the course, without letting older work replace newer."""

    def __init__(
        self, course: Course, notebook: AssignmentNotebook, system: LMS, stamp: Stamp
    ) -> None:
        self._course, self._notebook, self._system, self._stamp = course, notebook, system, stamp
        self._warned: dict[str, list[str]] = defaultdict(list)

    def check_week(self, uploads: dict[Submitter, list[Upload]], name: str) -> None:
        """Refuse another assignment's download whole, and not student by student."""
        sample = list(uploads.values())[:5]
        read = [read_versions(self._course, self._notebook, own) for own in sample]
        others = [e for found in read for _, e in found.problems if isinstance(e, OtherAssignment)]
        if len(sample) > 2 and not any(v.usable for v in read) and 2 * len(others) > len(sample):
            raise InputError(self._course.t("intake.wrong_week", file=name, reason=others[0]))

    def file_all(self, uploads: dict[Submitter, list[Upload]], records: Records) -> list[str]:
        """File every submitter's work, and return warnings."""
        for submitter, own in tqdm(uploads.items(), self._course.t("run.reading"), delay=2):
            record = records.of(submitter.student)
            if submitter.lms:
                record.name, record.lms = submitter.name or record.name, submitter.lms
                record.lms_id = submitter.lms_id
            records.save(record)  # first, so that a folder is never found without its owner
            self._file(own, record)
            records.save(record)
        warned = self._warned.items()
        return [self._course.t(f"run.{kind}", names=first_few(names)) for kind, names in warned]

    def _file(self, uploads: list[Upload], record: Record) -> None:
        course, from_lms = self._course, bool(uploads[0].submitter.lms)
        versions = read_versions(course, self._notebook, uploads)
        if versions.usable:
            entry = versions.best.upload.entry
            version = digest([entry.parts[-1], entry.read(course.lang)])
        else:
            version = digest((upload.file, upload.entry.size) for upload in uploads)
        recency = self._compare(uploads, record, version) if from_lms else "new"
        # A broken file that has been mended since must not come back.
        if recency == "older" or (version in record.refused and not record.problem):
            self._warned["outdated"].append(record.student)
            return

        if from_lms:
            record.latest, record.order = version, max(upload.order for upload in uploads)
            record.taken = sorted({*record.taken, version})
            record.late = any(upload.late for upload in uploads)
            if self._stamp.digest not in record.downloads:
                is_newest = self._stamp.modified >= record.downloaded
                record.downloads.insert(
                    len(record.downloads) if is_newest else 0, self._stamp.digest
                )
            record.downloaded = max(record.downloaded, self._stamp.modified)
        doubts = {course.t(f"notes.{upload.doubt}") for upload in uploads if upload.doubt}
        record.owner_doubt = " ".join(sorted(doubts))
        if not versions.usable:
            names = ", ".join(upload.file for upload in uploads[:5])
            reasons = [str(reason) for _, reason in versions.problems]
            record.problem = " ".join(reasons[:3]) or course.t("files.kind", file=names)
            record.refused = sorted({*record.refused, version})
            return
        self._copy(versions, record)
        record.current = version
        self._describe(versions, uploads, record, recency)

    def _compare(self, uploads: list[Upload], record: Record, version: str) -> str:
        """Say how an LMS's upload stands to the course's: new, older, returned or uncertain."""
        order, stamp = max(upload.order for upload in uploads), self._stamp
        if order and record.order and order != record.order:
            return "new" if order > record.order else "older"
        if version == record.latest:  # nothing new in the LMS, so a mended file stays
            if version != record.current and not record.problem:
                return "older"
            return record.recency or "new"
        if not record.latest:  # taken in by a release that kept less, or not at all
            times = [in_utc(upload.time, self._course) for upload in uploads if upload.time]
            stored = read_time(
                self._course.folder("submitted", record.id, self._notebook.assignment)
            )
            is_earlier = version in record.taken or bool(times and stored and max(times) < stored)
            return "older" if is_earlier and version != record.current else "new"
        if order:
            return "new"
        # The names hold no order, so only the downloads themselves can tell.
        if version not in record.taken:
            return "uncertain" if stamp.modified < record.downloaded else "new"
        if stamp.digest == record.downloads[-1]:
            return "new"
        if stamp.digest in record.downloads:
            return "uncertain" if stamp.modified > record.downloaded else "older"
        return "older" if stamp.modified < record.downloaded else "returned"

    def _copy(self, versions: Versions, record: Record) -> None:
        """Put the chosen version, the modules that it imports and its time into submitted/."""
        course, notebook, best = self._course, self._notebook, versions.best
        folder = course.folder("submitted", record.id, notebook.assignment)
        data = (
            _as_notebook(best.work) if best.work.is_script else best.upload.entry.read(course.lang)
        )
        files = {notebook.path.name: data}
        code = "\n".join(cell.source for cell in best.work.cells if cell.kind == "code")
        for name, module in versions.modules.items():
            if re.search(rf"(?:import|from)\s+{name.removesuffix('.py')}\b", code):
                files[name] = module
        old = folder / notebook.path.name
        if old.exists() and old.read_bytes() != data and read_time(folder):
            record.old_time = True
        for path in contents(folder):
            if path.suffix == ".py" and path.name not in files:
                path.unlink()
        for name, content in files.items():
            save(folder / name, content)
        if best.upload.time:
            store_time(course, notebook.assignment, record, best.upload.time)

    def _describe(
        self, versions: Versions, uploads: list[Upload], record: Record, recency: str
    ) -> None:
        """Note what was unusual about the upload, and what a person should check."""
        t, best = self._course.t, versions.best
        upload, notes, doubts = best.upload, [], versions.doubts(self._course)
        is_named_freely = record.lms not in ("", "classroom") or len(upload.entry.parts) > 1
        if best.work.is_script:
            notes.append(t("notes.script", file=upload.file))
        elif upload.file != self._notebook.path.name and is_named_freely:
            notes.append(t("notes.renamed", file=upload.file))
        if len(versions.usable) > 1:
            notes.append(
                t("notes.attempts", count=len(versions.usable), file=upload.entry.parts[-1])
            )
        if recency == "returned":
            notes.append(t("notes.returned"))
        if recency == "uncertain":
            doubts.append(t("notes.maybe_older"))
        others = [
            other.file
            for other in uploads
            if not WORTH_READING.fullmatch(other.file)
            and not (other.file.lower().endswith(".zip") or self._system.is_receipt(other.file))
        ]
        if best.work.is_script:  # the written answers may be in a notebook that was passed over
            others += [v.upload.file for v in versions.usable if not v.work.is_script]
        record.problem, record.notes, record.doubt = "", notes, "; ".join(doubts)
        record.attachments, record.recency = others[:5], recency


def _as_notebook(script: StudentFile) -> bytes:
    cell: dict[str, object] = {"cell_type": "code", "source": script.cells[0].source}
    cells = [cell | {"metadata": {}, "outputs": [], "execution_count": None}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
