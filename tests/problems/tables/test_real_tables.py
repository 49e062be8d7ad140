"""Tables as people really have them. The samples' results are scikit-learn's."""

import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.problems.tables import text as blocks
from gdviz.problems.tables.dataset import choose_columns
from gdviz.problems.tables.reading import parse_table
from tests.support import HERE, reference

X, Y = [1.5, 2.25, 4, 7, 8.5, 9], [1200, 3400, 2100, 15000, 9900, 12750]


def choose(text, **choices):
    return choose_columns(parse_table(text, "t"), **choices)


def rows(line):
    return "".join(line.format(x=x, y=y, i=i) + "\n" for i, (x, y) in enumerate(zip(X, Y, strict=True)))


def with_column(name, cells, last=False):
    lines = zip([name, *cells], ("x,y\n" + rows("{x},{y}")).splitlines(), strict=True)
    return "\n".join(f"{line},{cell}" if last else f"{cell},{line}" for cell, line in lines)


@pytest.mark.parametrize("case", reference("fits"), ids=lambda case: case["file"])
def test_samples(cli_json, case):
    report = cli_json("run", HERE / "data" / "tables" / case["file"])
    assert (report["rows"], report["runs"][0]["outcome"]) == (case["rows"], "minimum")
    assert report["runs"][0]["metrics"] == {
        "train": pytest.approx({k: case[k] for k in case.keys() & {"r2", "accuracy"}})
    }


PREAMBLE = "Report 7, draft\nOperator: A; B\n\n" + "".join(f"gauge {i} = 1.5  20  3\n" for i in range(300))


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("x,y\n" + rows('{x} kg,"${y:,}"'), ()),
        ("x,y\n" + rows('{x}%,"$ {y:,.2f}"'), ()),
        ("x,y\n" + rows("{x} furlongs,{y} EUR"), ()),
        ("x\ty\n" + rows("{x} m/s\t£{y}"), ()),
        ("x y\n" + rows("{x}% ${y}"), ()),
        ("x;y\n" + rows("{x} °C;{y} €").replace(".", ","), ()),
        ("Sales\n\nx;y\n" + rows("{x} %;{y} zł"), ("line 1 (above the table)",)),
        ("x,y\nm²,EUR\n" + rows("{x},{y}"), ("line 2 (units)",)),
        ("x y\n[m] [N/mm2]\n" + rows("{x} {y}"), ("line 2 (units)",)),
        ("n,x,y\n,knots,\n" + rows("a{i},{x},{y}"), ("line 2 (units)",)),
        ("n,x,y\n" + rows("a{i},{x},{y}") + "\nTOTAL:,32.25,44350", ("line 9 (labelled 'TOTAL:')",)),
        ("x,y\n" + rows("{x},{y}") + "Sum,9\nMean,1", ("line 8 (labelled 'Sum')", "line 9 (labelled 'Mean')")),
        ("x,y,n\n" + rows("{x},{y},a{i}") + "1,2,Total", ("line 8 (labelled 'Total')",)),
        ("x,y\n" + rows("{x},{y}") + "Total,2\nSource: us", ("line 8 (labelled 'Total')", "line 9 (a note)")),
        (PREAMBLE + "x,y\n" + rows("{x},{y}"), ("lines 1 to 303 (above the table)",)),
        (PREAMBLE + "Data:  x  y\n" + rows("  {x}  {y}"), ("lines 1 to 303 (above the table)",)),
        (PREAMBLE + "\n" + rows("{x} {y}"), ("lines 1 to 303 (above the table)",)),
        ("Site,North\nRate,50\nBy,Ann\nMode,fast\nx,y\n" + rows("{x},{y}"), ("lines 1 to 4 (above the table)",)),
    ],
    ids=range(18),
)
def test_dress_changes_no_number(text, skipped):
    data = choose(text)
    assert (data.features.ravel().tolist(), data.target.tolist(), data.skipped) == (X, Y, skipped)
    assert (*data.feature_names, data.target_name) in (("x", "y"), ("column 1", "column 2"))


def test_debts():
    assert choose("x,y\n1,($5.50)\n2,-$3\n3,$-1\n4,0\n5,$7").target.tolist() == [-5.5, -3, -1, 0, 7]


def test_units_and_totals_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 512)
    text = "n,x,y\n" + "".join(f"r{i},{i} kg,${2 * i}\n" for i in range(400))
    data = choose(text + "Total,,$5\n")
    assert (data.target.tolist(), data.units) == (list(range(0, 800, 2)), {"x": "kg", "y": "$"})
    with pytest.raises(InputError, match="line 402: '5 g'"):
        choose(text + "z,5 g,$5\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1 kg,1\n500 g,2\n2 kg,4", "line 3: '500 g' in 'x' does not have the unit of '1 kg'"),
        ("x,y\n1,$1\n2,€2\n3,$4", "line 3: '€2'"),
        ("x,y\n5%,1\n0.3,2\n7%,4", "line 3: '0.3'"),
        ("x,y\n900,1\n12k,2\n700,4", "line 3: '12k'"),
        ("x;y\n1;1.234 €\n2;2.500 €", "thousands mark or a decimal mark"),
        ("n,x,y\noak,twelve,many\nelm,2,3\nash,4,1\nfir,5,5", "line 2"),
        ("x,y\n1,2\n2,5\nx,y\n3,4\n4,9\n5,1\n6,2\n7,7", "line 4"),
        ("n,x,y\na,1,2\nb,2,5\nSubtotal,3,7\nc,4,1\nd,5,3\nSubtotal,9,4\nTotal,12,11", "line 4.*Subtotal"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        choose(text)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("who", ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], "text"),
        ("notes", ["ok", "late", "ok", "late", "ok", "ok"], "text"),
        ("ticket", ["113803", "PC 17599", "373450", "A/5 21171", "330877", "17463"], "codes"),
        ("seat", ["12A", "14C", "3B", "9D", "22A", "7F"], "codes"),
        ("CustomerID", [901, 455, 782, 455, 310, 628], "codes"),
        ("zip", [10115, 10115, 80331, 20095, 50667, 20095], "codes"),
        ("day", ["2024-01-05"] * 3 + ["2024-01-06"] * 3, "dates"),
        ("day", ["5 Jan 2024", "6 Jan 2024"] * 3, "dates"),
        ("day", ["1/5/24", "1/6/24"] * 3, "dates"),
        ("date", range(20240101, 20240107), "dates"),
        ("extra", [3, "", "", 4, "", ""], "mostly empty"),
        ("extra", [3, "", "", "see", "", ""], "mostly empty"),
        ("year", [2024] * 6, "constant"),
        ("state", ["done"] * 6, "constant"),
    ],
)
def test_columns_that_are_left_out(name, cells, why, last):
    data = choose(with_column(name, cells, last))
    assert (data.features.ravel().tolist(), data.target.tolist(), data.ignored) == (X, Y, {name: why})


def test_words_become_indicators():
    data = choose(with_column("side", ["north", "East", "ｎorth", "east", "west", "east"]))
    assert (data.feature_names, data.baselines) == (("side=north", "side=west", "x"), {"side": "east"})
    assert np.array_equal(data.features.T[:2], [[1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 1, 0]])
    assert choose(with_column("kids", [0, 1, "3+", 0, "3+", 1])).feature_names == ("kids=1", "kids=3+", "x")


def test_a_word_of_incomplete_rows_alone_has_no_indicator():
    data = choose("w,x,y\na,1,2\nb,2,3\nc,,4\na,3,1\nb,5,5\nc,1,\na,2,2")
    assert data.feature_names == ("w=b", "x")
