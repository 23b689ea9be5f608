"""Tables of text, which a terminal and a page can both show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """A table whose first column names the row; the others hold figures. All text is raw."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    counts: list[list[int]] | None = None  # of a confusion matrix, which a page shades

    def as_text(self) -> str:
        table = [list(map(printable, row)) for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, figures, widths)]).rstrip()
            for name, *figures in table
        ]
        return "\n".join([printable(self.title), *lines, self.note]).rstrip()


def printable(text: str) -> str:
    """With control characters spelt out, so that a terminal does not obey them."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
