from pathlib import Path

import pytest
import xlsxwriter

from gdviz.errors import InputError
from gdviz.problems.tables.dataset import choose_columns
from gdviz.problems.tables.reading import read_table

ROWS = [["a", "b", "y"], [1, 7, 2], [2, 5, 3], [3, 9, 5], [4, 1, 8]]


@pytest.fixture
def workbook(tmp_path):
    """ROWS from C3 on, on a second sheet, after `change`."""

    def write(change, rows=ROWS):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            book.add_worksheet("blank")
            sheet = book.add_worksheet("R&D")
            for index, row in enumerate(rows):
                sheet.write_row(index + 2, 2, row)
            change(sheet)
        return read_table(tmp_path / "t.xlsx")

    return write


def test_an_error_cell_is_refused_by_its_name():
    table = read_table(Path(__file__).parents[2] / "data" / "tables" / "error-cell.xlsx")
    with pytest.raises(InputError, match=r"cell B5 on line 5: '#DIV/0!' in 'price' is not a number"):
        choose_columns(table)


def test_an_error_blocks_only_its_own_column(workbook):
    table = workbook(lambda sheet: sheet.write_formula("D7", "=1/0", None, "#REF!"))
    with pytest.raises(InputError, match="cell D7 on line 7: '#REF!'"):
        choose_columns(table)
    assert choose_columns(table, features=["a"]).target.tolist() == [2, 3, 5, 8]


def test_not_available_is_missing_as_in_a_csv(workbook):
    data = choose_columns(workbook(lambda sheet: sheet.write_formula("D5", "=NA()", None, "#N/A")))
    assert (data.target.tolist(), data.rows_left_out) == ([2, 5, 8], 1)


def test_a_merged_cell_holds_for_all_that_it_covers(workbook):
    def merge(sheet):
        sheet.merge_range("C1:E1", 2024)
        sheet.merge_range("D4:D5", 7)
        sheet.merge_range("C7:D7", 4)

    rows = [["a", "b", "y"], [1, None, 2], [2, None, 3], [3, 9, 5], [None, None, 8]]
    data = choose_columns(workbook(merge, rows))
    assert (data.features.tolist(), data.rows_left_out) == ([[1, 7], [2, 7], [3, 9], [4, 4]], 0)


@pytest.mark.parametrize("stored", ["", 0], ids=["no value", "placeholder"])
@pytest.mark.parametrize("name", ["total", None])
def test_formulas_that_were_never_computed(workbook, stored, name):
    def add(sheet):
        sheet.write("F3", name)
        for line in range(4, 8):
            sheet.write_formula(f"F{line}", f"=2*E{line}", None, stored)

    with pytest.raises(InputError, match=r"cell F4 on line 4: the formula .* was never computed"):
        choose_columns(workbook(add))


def test_computed_formulas_are_numbers(workbook):
    def add(sheet):
        for line, value in zip(range(4, 8), [0, 0.5, 0, 3], strict=True):
            sheet.write_formula(f"E{line}", "=RAND()", None, value)

    assert choose_columns(workbook(add)).target.tolist() == [0, 0.5, 0, 3]


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("площадь,цена", "cp1251"),
        ("вес,y", "cp1251"),
        ("面積,価格", "shift_jis"),
        ("面积,价格", "gbk"),
        ("면적,가격", "euc_kr"),
        ("εμβαδόν,τιμή", "cp1253"),
    ],
)
def test_a_garbled_name_asks_for_utf8(tmp_path, header, encoding):
    (path := tmp_path / "t.csv").write_bytes(f"{header}\n1,2\n2,5\n".encode(encoding))
    with pytest.raises(InputError, match="Save as UTF-8"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_western_names_are_not_garbled(tmp_path, encoding):
    names = ("Größe (m²)", "«été»", "µg/m³", "€/m²", "ÁREA ÚTIL", "þýðing", "määrä", "AÇÃO", "±°C", "„Übergröße“")
    (path := tmp_path / "t.csv").write_bytes((",".join(names) + "\n1,2,3,4,5,6,7,8,9,10\n" * 2).encode(encoding))
    assert read_table(path).names == names


def test_a_stray_formula_far_away_is_no_part_of_the_table(workbook):
    table = workbook(lambda sheet: sheet.write_formula("ZZ900", "=1+1", None, ""))
    assert choose_columns(table).target.tolist() == [2, 3, 5, 8]


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Exported on 3 May", "Prices are net"])
        sheet = book.add_worksheet("Data")
        for index, row in enumerate(ROWS):
            sheet.write_row(index, 0, row)
    assert choose_columns(read_table(tmp_path / "t.xlsx")).target.tolist() == [2, 3, 5, 8]
