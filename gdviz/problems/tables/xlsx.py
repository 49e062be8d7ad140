"""What fastexcel reports as empty in an .xlsx sheet: errors, formulas with no value, and merged cells."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree

from gdviz.problems.tables.spelling import UNCOMPUTED

Place = tuple[int, int]
"""A row and a column, from 0."""

# Most sheets have none of these, and are spared a second parse.
_SIGNS = re.compile(rb"""t=["']e["']|mergeCell\b|(?:</(?:\w+:)?f>|<(?:\w+:)?f [^>]*/>)(?!<(?:\w+:)?v>(?!0?<))""")


class Merge(NamedTuple):
    first: Place
    last: Place


@dataclass
class Irregulars:
    texts: dict[Place, str] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)


def find_irregulars(data: bytes, sheet: str) -> Irregulars:
    """Nothing for a workbook in another format."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            xml = archive.read(_part_of(sheet, book, archive))
        awaits_computing = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
        return _scan(xml, awaits_computing) if _SIGNS.search(xml) else Irregulars()
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return Irregulars()


def _part_of(sheet: str, book: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = {entry.get("name"): entry for entry in book.iterfind("{*}sheets/{*}sheet")}
    target = targets[next((value for key, value in entries[sheet].items() if key.endswith("}id")), None)]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _scan(xml: bytes, awaits_computing: bool) -> Irregulars:
    found, row = Irregulars(), -1
    zeros: dict[int, list[int]] = defaultdict(list)
    computed: set[int] = set()
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            first, _, last = element.get("ref", "").partition(":")
            if (start := _place(first)) and (end := _place(last)):
                found.merges.append(Merge(start, end))
        elif tag == "row":
            number = element.get("r", "")
            row, column = int(number) - 1 if number.isdecimal() else row + 1, -1
            for cell in element:
                row, column = _place(cell.get("r", "")) or (row, column + 1)
                if cell.get("t") == "e":
                    found.texts[row, column] = cell.findtext("{*}v") or "#VALUE!"
                elif len(cell) and cell[0].tag.rpartition("}")[2] == "f":
                    value = cell.findtext("{*}v")
                    if value == "0":
                        zeros[column].append(row)
                    elif value or (value == "" and cell.get("t") == "str") or cell.get("t") == "inlineStr":
                        computed.add(column)
                    else:
                        found.texts[row, column] = UNCOMPUTED
            element.clear()
    if awaits_computing:
        # Some libraries write 0 for every formula, and leave the work to whoever opens the file.
        found.texts |= {(row, column): UNCOMPUTED for column in zeros.keys() - computed for row in zeros[column]}
    return found


def _place(reference: str) -> Place | None:
    if not (parts := re.fullmatch(r"([A-Z]{1,3})([1-9][0-9]{0,6})", reference)):
        return None
    column = 0
    for letter in parts[1]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(parts[2]) - 1, column - 1
