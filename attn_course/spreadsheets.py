"""Keeping people's text from becoming a spreadsheet formula."""


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("Ada")
    ("'=1+1", 'Ada')
    """
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
