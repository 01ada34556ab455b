"""Why a visitor's file or sequence cannot be used."""

MAX_MEGABYTES = 50


class UploadError(ValueError):
    """An unusable file or sequence, which the text `upload_error.KIND` explains.

    Its values are numbers, never a visitor's text.
    """

    def __init__(self, kind: str, **values: float) -> None:
        super().__init__(kind, values)
        self.kind, self.values = kind, values


def check_size(data: bytes) -> None:
    """Raise UploadError for a file that is empty or too large."""
    if not data:
        raise UploadError("empty")
    if len(data) > MAX_MEGABYTES * 2**20:
        raise UploadError("megabytes", limit=MAX_MEGABYTES)
