"""Keeps users' names as text wherever they are shown."""


def spreadsheet_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def printable(text: str) -> str:
    """A terminal would obey control characters."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
