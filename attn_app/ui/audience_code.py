"""The QR code that takes an audience from the presenter's screen to the same view."""

import ipaddress
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import segno

LONGEST_LINK = 425  # bytes: 69 modules a side, or 8 pixels each when the code fills 720 lines


class AudienceCode(NamedTuple):
    """A QR code as a data URI, if there can be one, and the message that goes under it."""

    image: str | None
    message: Literal["scan", "shortened", "local", "no_code"]


def audience_code(address: str) -> AudienceCode:
    """Return the code for the view at the presenter's address, outside presenter mode.

    A link that is too long to scan keeps only its page, language and figure.
    """
    parts = urlsplit(address)
    if _is_local(parts.hostname or ""):
        return AudienceCode(None, "local")
    # Community Cloud runs the app in a frame, under this prefix.
    page = parts._replace(path=parts.path.removeprefix("/~/+"), fragment="")
    whole = [pair for pair in parse_qsl(parts.query, True) if pair[0] != "present"]
    short = [pair for pair in whole if pair[0] in ("lang", "figure")]
    for query in (whole, short):
        link = page._replace(query=urlencode(query)).geturl()
        if len(link.encode()) <= LONGEST_LINK:
            image = segno.make_qr(link).svg_data_uri(light="white", omitsize=True)
            return AudienceCode(image, "scan" if query is whole else "shortened")
    return AudienceCode(None, "no_code")


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
