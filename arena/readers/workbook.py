"""The table in a spreadsheet's workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from arena.errors import InputError
from arena.readers import limits
from arena.readers.cells import plain, spell
from arena.readers.records import Records, collect

_MOST_TITLE_ROWS = 50
_MAY_FAIL = re.compile(rb"""t=["']e["']|f>\s*(<(\w+:)?v( ?/>|></)|</(\w+:)?c>)""")


def read_sheet(name: str, data: bytes, columns: frozenset[str]) -> Records:
    """The visible sheet that is likeliest to hold the table with these `columns`: a cover may stand first."""
    import python_calamine as calamine

    try:
        if data.startswith(b"PK"):
            _check_size(name, data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(sheet.name)
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        sheets = [sheet for sheet in sheets if sheet.start is not None]
        if not sheets:
            raise InputError(f"{name}: is empty")
        sheet = max(sheets, key=lambda sheet: _promise(sheet, columns))
        failures = list(_failed_cells(data, sheet.name)) if data.startswith(b"PK") else []
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, SyntaxError) as error:
        raise InputError(f"{name}: cannot be read as a spreadsheet: {error}") from None
    if len(sheets) > 1:
        name = f"{name}, sheet {sheet.name!r}"
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for row, column, text in failures:
        if not text:
            raise InputError(
                f"{name}, row {row + 1}: a formula has no stored value; open the file in a spreadsheet and save it"
            )
        rows[row - top][column - left] = text
    return collect(name, "", enumerate(([spell(cell) for cell in row] for row in rows), start=top + 1))


def _promise(sheet: Any, columns: frozenset[str]) -> tuple[bool, int]:
    """Whether a sheet is large enough for a table, and how many of the columns one of its first rows names."""
    rows = sheet.to_python(nrows=_MOST_TITLE_ROWS) if columns else []
    named = (len(columns.intersection(map(plain, row))) for row in rows[:-1])
    return sheet.height > 1 and sheet.width > 1, max(named, default=0)


def _failed_cells(data: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Row, column and text of an xlsx sheet's cells such as #DIV/0!, which calamine gives as empty.

    So it does a formula that was never computed, whose text here is empty.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not (part := _part_of(archive, sheet)) or not _MAY_FAIL.search(xml := archive.read(part)):
            return
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                column = _column_count(cell.get("r", "")) - 1 if "r" in cell.attrib else column + 1
                value = cell.findtext("{*}v")
                if value and cell.get("t") == "e":
                    yield row, column, value
                elif not value and cell.get("t", "n") == "n" and cell.find("{*}f") is not None:
                    yield row, column, ""
            element.clear()


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The member of the archive that holds a sheet, or None if the workbook is no xlsx."""
    try:
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
    except KeyError:
        return None
    entries = (entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    ids = [value for entry in entries for key, value in entry.items() if key.endswith("}id")]
    target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
    return next((part for part in (target.lstrip("/"), f"xl/{target}") if part in archive.namelist()), None)


def _column_count(reference: str) -> int:
    """
    >>> _column_count("AB12")
    28
    """
    letters = reference.rstrip("0123456789").upper()
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _check_size(name: str, data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far out can ask for all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            with archive.open(part) as file:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', file.read(4096))
            if corner:
                limits.check_shape(name, int(corner[2]), _column_count(corner[1].decode()))
