import csv
import io
import json
import random
import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal

from gdviz.errors import InputError
from gdviz.problems.tables import split as table_split
from gdviz.problems.tables import text as table_text
from gdviz.problems.tables.dataset import choose_columns
from gdviz.problems.tables.reading import parse_table, read_cells, read_table
from tests.support import HERE

FITS = json.loads((HERE / "reference/tables.json").read_text("utf-8"))


def numbers(table):
    return np.column_stack([column.values for column in table.columns])


def saved(folder, text, encoding="utf-8"):
    path = folder / "t.csv"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(table_text, "BLOCK_SIZE", 1024)


@pytest.mark.parametrize("fit", FITS, ids=lambda fit: fit["file"])
def test_samples_give_the_reference_fits(fit):
    data = choose_columns(read_table(HERE / "data/tables" / fit["file"]))
    design = np.column_stack([np.ones(fit["rows"]), data.features])
    assert_allclose(np.linalg.lstsq(design, data.target)[0], fit["coefficients"], rtol=1e-10)
    assert data.rows_left_out == 24 - fit["rows"]


def test_names_survive_a_windows_code_page():
    assert read_table(HERE / "data/tables/semicolon-decimal-comma.csv").names == ("Fläche", "Preis €")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x,y\n1.5,-2\n3,4000", [2, 3]),
        ("x|y\r1.5|-2\r3|4000\r", [2, 3]),
        ("x,y\r\r\n1.5,-2\r\r\n3,4000\r\r\n", [2, 3]),
        ("\ufeffx\ty\t\n1,5\t−2\t\n3\t4.000\t\n", [2, 3]),
        ('"x", "y"\n "1.5" , "-2"\n"3", "4,000"\n', [2, 3]),
        ("  x    y\n 1.5\t-2\n\n   3  4.0D+03  \n", [2, 4]),
        ("x y\n1,5 -2\n3 4000\n", [2, 3]),
        ("sep=;\nx;y\n1,5;-2\n3;4 000\n;\n", [3, 4]),
        ("Title\nRows,2\n\nx,y\n1.5,-2\n# it's 5\" long\n#9,9\n  \n3,4000\n", [5, 9]),
        ("Group,\nx,y\n1.5,-2\n3,4'000\n", [3, 4]),
        ("# made by hand\n# x y\n1.5 -2\n3 4e3\n", [3, 4]),
        ("```csv\nx,y\n1.5,-2\n3,4000\n```\n", [3, 4]),
        ("| x | y |\n|---|--:|\n| 1.5 | -2 |\n| 3 | 4000 |\n", [3, 4]),
    ],
)
def test_spellings_of_one_table(text, lines):
    table = parse_table(text, "t")
    assert table.names == ("x", "y")
    assert_array_equal(numbers(table), [[1.5, -2], [3, 4000]])
    assert table.lines.tolist() == lines


@pytest.mark.parametrize("first", ["1,2", "0,1", "1,", "NA,2"])
def test_a_table_without_a_header_keeps_its_first_row(first):
    table = parse_table(f"{first}\n3,4\n5,7\n", "t")
    assert (table.names, table.rows, table.has_header) == (("column 1", "column 2"), 3, False)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("place,2019,2020\na,1,2\nb,3,5", ("place", "2019", "2020")),
        (",0,1\n0,1,2\n1,3,5", ("column 1", "0", "1")),
        ("0,1\n1.5,2.5\n3.5,5.0", ("0", "1")),
        ('"x" "y"\n"1" 1 2\n"2" 3 5', ("column 1", "x", "y")),
        ("tree height\noak 1,5\nash 2,5", ("tree", "height")),
        ("Heights\ntree,height\noak 1,5\nash 2,5", ("tree", "height")),
        ("x,x,\n1,2,3\n4,5,6", ("x", "x (2)", "column 3")),
    ],
)
def test_unusual_headers(text, names):
    table = parse_table(text, "t")
    assert (table.names, table.rows) == (names, 2)


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "null", "None", "#N/A", "?", "-"])
def test_missing_cells(cell):
    assert_array_equal(numbers(parse_table(f"x,y\n1,2\n{cell},4\n5,6", "t"))[:, 0], [1, np.nan, 5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t is empty"),
        (" \n,,\n", "t is empty"),
        ("x,y\n", "no rows of data below its header"),
        ("x,y\n1,2\noops,4\n5,6", "line 3: 'oops' in 'x' is not a number"),
        ("x,y\n1,oops\n3,4\n5,6", "line 2: 'oops' in 'y'"),
        ("1,oops\n3,4\n5,6", "line 1: 'oops' in 'column 2'"),
        ("x,y\n1,no\n2,no\n3,no\n4,5", "line 2: 'no' in 'y'.* 3 cells"),
        ("x,y\n1,2\n#DIV/0!,4\n5,6", "line 3: '#DIV/0!'"),
        pytest.param("1," * 30_000, "limit of 20,000 columns", id="wide"),
        pytest.param("1," * 5_000_000, "line past the limit", id="one-long-line"),
        ("x,y\n1,2\n3,inf", "line 3: 'inf' in 'y' is not a finite"),
        ("x,y\n1,2\n3,1e999", "line 3: '1e999' in 'y' is not a finite"),
        ("x;y\n1;1.234\n2;950", "line 2: '1.234' .* Write it as 1234 or 1.2340"),
        ("x\ty\n1\t950\n2\t1,234", "line 3: '1,234' .* Write it as 1234 or 1.2340"),
        ("x;y\n1,5;2,5\n3.5;4,5", "line 3: '3.5' .* decimal comma"),
        ("x,y\n1,5,2,5\n3,5,4,5", "line 1: the header has 2 names, but the rows have 4 cells"),
        ("x,y\n1,2\n3,4,5\n6,7\n8,9", "line 3: '3,4,5' has 3 cells"),
        ("x,y\n3,4,5\n1,2\n6,7\n8,9", "line 2: '3,4,5' has 3 cells"),
        ("x y\n1 2\n3\n6 7\n8 9", "line 3: '3' has 1 cell,"),
        ('n,y\n"a,1\n"b",2\n"c",3', "line 2: a quote is never closed"),
        ("x,y\n1,2\n2,3\n3,5\n4,7\n5,9\n15,26", "line 7: the last row is the sum"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        numbers(parse_table(text, "t"))


def test_files_that_are_no_tables(tmp_path):
    (tmp_path / "broken.xlsx").write_text("x,y")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(bytes(range(128)) * 9)
    for name, message in [
        ("broken.xlsx", "cannot be opened as a workbook"),
        ("empty.csv", "is empty"),
        ("binary.csv", "not a text"),
        ("absent.csv", "No such file"),
        (".", "Cannot read"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / name)


def test_workbook_keeps_every_digit_and_the_sheets_row_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.XLSX") as book:
        book.add_worksheet("blank")
        sheet = book.add_worksheet()
        rows = [["Title"], [], ["id", "x", "y"], ["007", 0.1234567890123, 1.234], ["a", 3e-12, "oops"]]
        for index, row in enumerate([*rows, ["b", None, 2]]):
            sheet.write_row(index + 2, 1, row)
    table = read_table(tmp_path / "t.XLSX")
    assert (table.names, table.lines.tolist()) == (("id", "x", "y"), [6, 7, 8])
    assert_array_equal(table.columns[1].values, [0.1234567890123, 3e-12, np.nan])
    assert "line 7: 'oops'" in table.columns[2].fault
    assert read_cells(tmp_path / "t.XLSX").text(0) == ["007", "a", "b"]


def test_too_many_lines_are_refused_before_any_is_parsed(tmp_path):
    heard = []
    with pytest.raises(InputError, match="limit of 5,000,000 rows"):
        read_table(saved(tmp_path, "1,2\n" * 5_100_000), heard.append)
    assert heard == [0]


def test_the_row_limit_is_exact(monkeypatch):
    monkeypatch.setattr(table_split, "MAX_ROWS", 3)
    assert parse_table("x,y\n" + "1,2\n" * 3, "t").rows == 3
    with pytest.raises(InputError, match="limit"):
        parse_table("x,y\n" + "1,2\n" * 4, "t")


def test_late_blocks_keep_their_lines_and_report_progress(tmp_path, small_blocks):
    heard = []
    table = read_table(saved(tmp_path, "x,y,z\n" + "1,2,\n" * 5000 + "\noops,2.5,7\n"), heard.append)
    assert "line 5003: 'oops'" in table.columns[0].fault
    assert (table.columns[1].values[-1], table.columns[2].values[-1]) == (2.5, 7)
    assert len(heard) > 10
    assert heard == sorted(heard)
    assert heard[-1] == 1


@pytest.mark.parametrize("seed", range(40))
def test_what_the_csv_module_writes_reads_back(seed, tmp_path, small_blocks):
    pick = random.Random(seed)
    separator, mark, end = pick.choice(",;\t| "), pick.choice(".,"), pick.choice(["\n", "\r\n", "\r"])
    words = pick.sample(["plain", "Mill Lane, 3", 'a "b" c', "größe", "a;b|c", f"two{end}lines", "🙂"], 3)
    shape = pick.choice([3, 40, 400]), pick.randint(1, 4)
    values = np.random.default_rng(seed).normal(size=shape) * 10.0 ** pick.randint(-8, 8)
    texts = [pick.choice(words) for _ in values]
    out = io.StringIO()
    quoting = pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting)
    # Without a header, `oak 1,5` is two cells at the comma as much as at the space.
    if pick.random() < 0.5 or (separator, mark, shape[1]) == (" ", ",", 1):
        writer.writerow(["name", *"abcd"[: shape[1]]])
    lines = []
    for text, row in zip(texts, values.tolist(), strict=True):
        out.write(end * (pick.random() < 0.01))
        lines.append(out.getvalue().count(end) + 1)
        writer.writerow([text, *(repr(value).replace(".", mark) for value in row)])
    table = read_table(saved(tmp_path, out.getvalue(), pick.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert table.columns[0].values == [text.replace(end, "\n") for text in texts]
    assert_array_equal(np.column_stack([column.values for column in table.columns[1:]]), values)
    assert table.lines.tolist() == lines


def test_cells_are_as_written(tmp_path):
    cells = read_cells(saved(tmp_path, "# nodes\n007\t1\t0.5\tNA\t\n\n7\t0\t\tb\t\n"), header=False)
    assert (cells.text(0), cells.text(-1), cells.lines.tolist()) == (["007", "7"], ["NA", "b"], [2, 4])
    assert_array_equal(cells.numbers([1, 2]), [[1, 0.5], [0, np.nan]])
    with pytest.raises(InputError, match="line 4: 'b' in 'column 4'"):
        cells.numbers([1, 3])


def test_cells_take_the_header_as_told(tmp_path):
    path = saved(tmp_path, "ann,bob\nbob,cy\n")
    assert read_cells(path, header=False).text(0) == ["ann", "bob"]
    assert read_cells(path, header=True).names == ("ann", "bob")
    assert read_cells(saved(tmp_path, "source,target\n"), header=True).text(1) == []


def test_importing_the_reader_loads_no_polars():
    code = "import sys, gdviz.problems.tables.reading, gdviz.problems.tables.dataset; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
