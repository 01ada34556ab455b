"""Large and small numbers as people say them."""

import numpy as np

from attn_app.texts import Text


def in_words(count: float, t: Text) -> str:
    """English counts in thousands and Japanese in ten thousands.

    >>> in_words(4194304, Text("en")), in_words(4194304, Text("ja"))
    ('4.19 million', '419万')
    """
    return _scaled(count, int(t("units.step")), t("units.names").split("|"))


def in_bytes(count: float) -> str:
    """
    >>> in_bytes(2**28)
    '256 MiB'
    """
    return _scaled(count, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"])


def in_decimals(share: float) -> str:
    """
    >>> in_decimals(7.61e-11)
    '0.000000000076'
    """
    return np.format_float_positional(share, precision=2, fractional=False, trim="-")


def _scaled(count: float, step: int, names: list[str]) -> str:
    power = max(p for p in range(len(names)) if p == 0 or count >= step**p)
    value = count / step**power
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + names[power]
