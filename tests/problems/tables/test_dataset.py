import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.problems.tables.dataset import choose_columns
from gdviz.problems.tables.reading import parse_table

FLATS = """id,street,Area,rooms,floor,note,price
1,a,50,2,1,,100
2,b,60,,1,,130
3,c,80,3,1,,170
4,,90,4,1,,200
"""


def choose(text, **choices):
    return choose_columns(parse_table(text, "t"), **choices)


def test_defaults():
    data = choose(FLATS)
    assert (data.feature_names, data.target_name, data.labels) == (("Area", "rooms"), "price", None)
    assert data.features.tolist() == [[50, 2], [80, 3], [90, 4]]
    assert data.features.flags.c_contiguous
    assert data.features.dtype == np.float64
    assert (data.target.tolist(), data.lines.tolist(), data.rows_left_out) == ([100, 170, 200], [2, 4, 5], 1)
    assert data.ignored == {"id": "row index", "street": "text", "floor": "constant", "note": "empty"}


def test_only_chosen_columns_cost_rows():
    data = choose(FLATS, target="area", features=["7", 1])
    assert (data.feature_names, data.target_name, data.rows_left_out) == (("price", "id"), "Area", 0)
    assert data.ignored["rooms"] == "not chosen"


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ("1,5\n2,7\n3,8", ("column 1",)),
        ("index,y\n1,5\n2,7\n3,8", ("index",)),
        ("x,z,y\n1,4,5\n2,9,7\n3,1,8", ("x", "z")),
        ("1,4,5\n2,9,7\n3,1,8", ("column 2",)),
        (",z,y\n7,4,5\n2,9,7\n30,1,8", ("z",)),
        ("index,z,y\n1.5,4,5\n1.33,9,7\n2.4,1,8", ("index", "z")),
    ],
)
def test_a_counter_is_dropped_only_as_a_row_index(text, features):
    data = choose(text)
    assert data.feature_names == features
    assert not set(features) & set(data.ignored)


def test_two_labels():
    data = choose("x,pass\n1,yes\n2, no\n3,NA\n4,yes")
    assert (data.labels, data.target.tolist(), data.rows_left_out) == (("no", "yes"), [1, 0, 1], 1)


def test_a_stray_word_stops_only_those_who_use_its_column():
    text = "x,z,y\n1,4,5\n2,oops,7\n3,1,8"
    with pytest.raises(InputError, match="line 3: 'oops' in 'z'"):
        choose(text)
    assert choose(text, features=["x"]).features.tolist() == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("text", "choices", "message"),
    [
        (FLATS, {"target": "prise"}, "no column 'prise'. Did you mean price?"),
        (FLATS, {"target": 0}, "numbered 1 to 7"),
        (FLATS, {"target": "note"}, "'note' has no values"),
        (FLATS, {"target": "street"}, "3 different values"),
        (FLATS, {"target": "floor"}, "'floor' is constant"),
        (FLATS, {"features": ["floor"]}, "'floor' is constant"),
        (FLATS, {"features": ["street"]}, "'street' is text"),
        (FLATS, {"features": ["price"]}, "is the target"),
        (FLATS, {"features": ["area", 3]}, "chosen twice"),
        (FLATS, {"features": []}, "at least one feature"),
        ("x,y\n1,a\n2,a", {}, "single class, 'a'"),
        ("x,y\n1,a\n2,a\n,b", {}, "single class, 'a'"),
        ("x,y\n1,no\n2,yes\n3,yse\n4,no\n5,yes", {}, "line 4: 'yse' .* slip for 'yes'"),
        ("x,y\n1,2\n1,3", {}, r"'x' is ignored \(constant\)"),
        ("n,y\na,2\nb,3", {}, "no numeric feature"),
        ("y\n2\n3", {}, "no numeric feature"),
        ("x,y\n1,2", {}, "1 complete row,"),
        ("x,y\n1,2\n3,\n4,", {}, "missing from 2 rows, most in 'y'"),
    ],
)
def test_refusals_name_the_cause(text, choices, message):
    with pytest.raises(InputError, match=message):
        choose(text, **choices)


def test_a_full_stop_makes_no_new_class():
    data = choose_columns(parse_table("age,income\n20,low\n50,high\n31,low.\n44,high.\n25,low\n61,high\n", "t"))
    assert (data.labels, data.target.tolist()) == (("high", "low"), [1, 0, 1, 0, 1, 0])
