"""Every argument of every public function, as a NumPy value and as a value of the wrong type."""

import inspect
import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.options import Options
from gdviz.scene.source import unwatched
from tests.support import rgb

FUNCTIONS = [name for name in gdviz.__all__ if inspect.isfunction(getattr(gdviz, name))]
TABLE = {"target": "y", "features": ["x"], "model": "linear", "standardize": False, "validation": 0.25, "patience": 5}
GRAPH = ("edges", "id", "edge_columns")
HANDOUTS = {"vary": ("lr=0.2", "out.html"), "worksheet": (2, "out.tex")}
SOUND = {
    **{"row": None, "weight": None},
    **{"source": "x^2 + a*y^2", "start": [0.1, 2.0], "optimizers": ["gd:lr=0.1"], "steps": 4, "stop": "step"},
    **{"rules": {"gd2": "x = x - lr*g"}, "tol": 0.001, "maximize": False, "seed": 3, "sliders": {"a": 2.5}},
    **{"range": [[-3, 3], [-3, 3]], "optimizer": None, "grid": 3, "count": 3, "starts": 2, "progress": unwatched},
    **{"over": {"lr": [0.1, 0.2]}, "step": 2, "digits": 4, "latex": True, "iterates": "0.1, 2\n0.08, 1.1"},
    **{"view": "surface", "size": [160, 120], "theme": "dark", "title": "A bowl", "text_scale": 1.5, "fps": 2.0},
    **{"overlays": ["critical"], "choices": {"height": "log"}, "camera": [20.0, 50.0], "duration": 1.0, "orbit": True},
    **{"font_size": 3.0, "dpi": 100.0, "xlabel": "$u$", "ylabel": ["v"], "xlim": [-2.0, 2.0], "ylim": "-1:3"},
    **{"legend": "none", "colour_bar": False, "colours": ["teal"], "from_step": 1, "pace": "even", "counter": False},
    **{"slide": 1, "seeds": 2},
}
WRONG = [object(), 1j, b"x", [object()], {1: 2}, np.array([1j]), np.zeros((2, 2, 2)), np.array(1j), 10**400]


def names_of(function):
    return list(inspect.signature(getattr(gdviz, function)).parameters)


def in_numpy(value):
    if isinstance(value, dict):
        return {np.str_(key): in_numpy(each) for key, each in value.items()}
    if isinstance(value, list | str | int | float):
        return np.array(value, dtype=np.float32 if np.array(value).dtype == float else None)[()]
    return value


@pytest.fixture
def sound(tmp_path, monkeypatch):
    monkeypatch.setattr("gdviz.gui.launch.launch", lambda deck, path: path.write_text(str(deck.scene.steps)))
    result = gdviz.run(**{name: SOUND[name] for name in names_of("run") if name in SOUND})
    values = SOUND | {"result": result, "run": result.runs[0]}

    def arguments(function):
        path = str(tmp_path / ("out.png" if function == "export" else "out.gdviz"))
        return {name: path if name == "path" else values.get(name) for name in names_of(function)}

    return arguments


def outcome(function, arguments):
    answer = getattr(gdviz, function)(**arguments)
    if "path" in arguments:
        return Path(arguments["path"]).read_bytes()
    if hasattr(answer, "scene"):
        return repr(answer.scene)
    return next((getattr(answer, name).tolist() for name in ("points", "values") if hasattr(answer, name)), answer)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_numpy_values_work_like_their_twins(function, sound, qapp):
    arguments = sound(function)
    assert {name for name, value in arguments.items() if value is None} <= {
        *("row", "weight"),
        "optimizer",
        "format",
        "gradient",
        "paths",
        *TABLE,
        *GRAPH,
        *HANDOUTS,
    }
    assert outcome(function, {name: in_numpy(value) for name, value in arguments.items()}) == outcome(
        function, arguments
    )


@pytest.mark.parametrize("name", HANDOUTS)
def test_numpy_values_work_for_a_handout(name, sound, tmp_path, qapp):
    value, file = HANDOUTS[name]
    arguments = {"result": sound("export")["result"], "path": tmp_path / file, "view": "loss"}
    assert outcome("export", arguments | {name: in_numpy(value)}) == outcome("export", arguments | {name: value})


def test_numpy_values_work_for_a_table(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,z,y\n1,0,2\n2,1,3\n3,0,5\n")
    twins = [gdviz.run(path, steps=3, **options) for options in (TABLE, in_numpy(TABLE))]
    assert repr(twins[0].scene) == repr(twins[1].scene)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_wrong_type_is_named(function, sound):
    arguments = sound(function)
    for name, wrong in itertools.product(arguments, WRONG):
        with pytest.raises(gdviz.InputError, match=f"^{name} must be "):
            getattr(gdviz, function)(**arguments | {name: wrong})


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_ordinary_value_leaks_another_error(function, sound, qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = sound(function) | ({"view": "loss", "choices": {}, "overlays": []} if function == "export" else {})
    leaks = []
    for name, value in itertools.product(arguments, [-1, 2.5, np.nan, np.inf, "", "?", [], [1], ["?"], {}, {"?": 1}]):
        if function == "run" or name not in Options.__annotations__:
            try:
                getattr(gdviz, function)(**arguments | {name: value})
            except gdviz.InputError:
                pass
            except Exception as error:
                leaks += [] if function == "show" and name == "path" else [(name, value, error)]
    assert not leaks


@pytest.mark.parametrize("function", FUNCTIONS)
def test_an_unknown_keyword_is_named(function, sound):
    with pytest.raises(gdviz.InputError, match="Unknown option 'race'"):
        getattr(gdviz, function)(**sound(function), race=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"steps": 2.5}, "steps must be a whole number or text, not 2.5"),
        ({"steps": True}, "steps must be"),
        ({"maximize": "no"}, "maximize must be True or False, not 'no'"),
        ({"start": {1, 2}}, "start must be"),
        ({"start": itertools.count()}, "start has more items than the limit"),
        ({"step": 3}, "Did you mean steps"),
    ],
)
def test_what_would_be_misread_is_refused(options, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run("x^2 + y^2", **options)


def test_other_spellings_of_the_same_values():
    result = gdviz.run("x^2 + y^2", start=iter([Fraction(1, 2), "pi"]), steps=1e1, tol=0, range=[("-4", 4)] * 2)
    assert result.runs[0].points[0].tolist() == [0.5, np.pi]
    assert (result.runs[0].trace.steps, result.limits[0]) == (10, (-4, 4))


def test_a_size_is_in_whole_pixels(tmp_path, qapp):
    result, path = gdviz.run("x^2", steps=2), tmp_path / "out.png"
    with pytest.raises(gdviz.InputError, match=r"size must be text or a list of 2 whole numbers, not \(3.25, 2.5\)"):
        gdviz.export(result, path, size=(3.25, 2.5))
    assert not path.exists()
    gdviz.export(result, path, size=np.array([320.0, 240.0]))
    assert rgb(path).shape == (240, 320, 3)


def test_a_missing_argument_is_named():
    with pytest.raises(gdviz.InputError, match="'source'"):
        gdviz.run()
