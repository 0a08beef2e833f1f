"""A table, and its forms for the terminal, spreadsheets and LaTeX."""

import csv
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs

from arena.analysis.statistics import Estimate
from arena.analysis.text import for_latex, for_spreadsheet, shown, visible

if TYPE_CHECKING:
    import rich.table
    from rich.console import Console


@attrs.frozen
class Table:
    """An entry is text, a number, an `Estimate`, a `Share` or None. `name` names the exported files."""

    name: str
    title: str
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def without_empty_columns(self) -> Self:
        kept = [i for i in range(len(self.headings)) if any(row[i] not in (None, "") for row in self.rows)]
        return self._with_columns(kept)

    def without(self, *headings: str) -> Self:
        return self._with_columns([i for i, heading in enumerate(self.headings) if heading not in headings])

    def _with_columns(self, kept: list[int]) -> Self:
        return attrs.evolve(
            self,
            headings=[self.headings[i] for i in kept],
            rows=[[row[i] for i in kept] for row in self.rows],
        )

    def columns_holding(self, kind: type) -> list[bool]:
        return [any(isinstance(row[i], kind) for row in self.rows) for i in range(len(self.headings))]

    def to_rich(self) -> "rich.table.Table":
        import rich.box
        import rich.table
        from rich.text import Text  # unlike a string, it is never read as markup

        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for heading, is_text in zip(self.headings, self.columns_holding(str), strict=True):
            table.add_column(Text(visible(heading)), justify="left" if is_text else "right", overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(shown(entry)) for entry in row))
        return table

    def print(self, console: "Console") -> None:
        table = self.to_rich()
        if not console.is_terminal:  # a file has no edge, and a folded label cannot be searched for
            table.width = console.measure(table, options=console.options.update_width(1000)).maximum
        console.print(table, crop=False)

    def to_csv(self) -> str:
        """Numbers keep every digit, and an interval takes two columns of its own."""
        has_interval = self.columns_holding(Estimate)

        def fields(entry: Any, is_wide: bool) -> list[Any]:
            if not is_wide:
                return [for_spreadsheet(entry) if isinstance(entry, str) else entry]
            value, margin = entry if isinstance(entry, Estimate) else (entry, None)
            return [
                *fields(value, False),
                *((None, None) if margin is None else (value - margin, value + margin)),
            ]

        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(
            for_spreadsheet(heading + suffix)
            for heading, is_wide in zip(self.headings, has_interval, strict=True)
            for suffix in (("", " (95% low)", " (95% high)") if is_wide else ("",))
        )
        for row in self.rows:
            writer.writerow(field for pair in zip(row, has_interval, strict=True) for field in fields(*pair))
        return text.getvalue()

    def to_latex(self) -> str:
        """A `tabular` for the booktabs package."""

        def line(entries: Sequence[Any]) -> str:
            texts = (shown(e) if isinstance(e, str) else shown(e).replace("-", "−") for e in entries)
            return " & ".join(map(for_latex, texts)) + r" \\"

        alignment = "".join("l" if is_text else "r" for is_text in self.columns_holding(str))
        return "\n".join(
            [
                f"% {visible(self.title)}. {visible(self.caption)}",
                rf"\begin{{tabular}}{{{alignment}}}",
                r"\toprule",
                line(self.headings),
                r"\midrule",
                *map(line, self.rows),
                r"\bottomrule",
                "\\end{tabular}\n",
            ]
        )
