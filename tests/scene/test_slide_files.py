import json
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.scene import storage
from gdviz.scene.sliders import chosen_sliders

BOWL = {"source": {"kind": "formula", "text": "a x^2"}, "runs": [{"settings": {"lr": 0.1}}], "start": [1]}


def written(tmp_path, *slides, version=2):
    (path := tmp_path / "talk.gdviz").write_text(json.dumps({"gdviz": version, "slides": slides}))
    return path


def test_a_list_is_saved_as_slides(tmp_path):
    results = [gdviz.run("x^2", start=[1], optimizers=f"gd:lr={rate}") for rate in (0.1, 0.25)]
    gdviz.save(results, path := tmp_path / "talk.gdviz")
    assert [gdviz.run(path, slide=n).runs[0].points[1, 0] for n in (None, 1, 2)] == [0.8, 0.8, 0.5]
    assert storage.load_slides(path) == tuple(each.scene for each in results)


@pytest.mark.parametrize("number", [0, -1, 3])
def test_a_slide_that_is_not_there_is_refused(tmp_path, number):
    with pytest.raises(gdviz.InputError, match=f"no slide {number}: this has 2 slides"):
        gdviz.run(written(tmp_path, BOWL, BOWL), slide=number)


def test_a_slide_may_be_like_an_earlier_one(tmp_path):
    first = BOWL | {"title": "One", "display": {"digits": 3, "tab": "step"}}
    path = written(tmp_path, first, {"like": 1, "source": {"sliders": {"a": 2}}, "display": {"digits": 9}})
    one, two = gdviz.run(path), gdviz.run(path, slide=2)
    np.testing.assert_allclose([each.runs[0].points[1, 0] for each in (one, two)], [0.8, 0.6])
    assert (two.scene.title, two.scene.display.tab, two.scene.display.digits) == ("One", "step", 9)
    assert one.scene.display.digits == 3


def test_a_table_is_stored_once(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n1,2.0625\n2,4\n3,7\n")
    results = [gdviz.run(table, steps=2), gdviz.run("x^2"), gdviz.run(table, steps=3)]
    gdviz.save(results, path := tmp_path / "talk.gdviz")
    table.unlink()
    assert path.read_text("utf-8").count("1,2.0625") == 1
    assert storage.load_slides(path) == tuple(each.scene for each in results)


def test_a_slide_saved_to_its_own_file_leaves_the_others(tmp_path, cli):
    path = written(tmp_path, *(BOWL | {"steps": steps} for steps in (1, 2, 3)))
    gdviz.save(gdviz.run(path, slide=2, steps=20), path)
    cli("run", str(path), "--slide", "3", "--steps", "30", "--save", str(path))
    assert [scene.steps for scene in storage.load_slides(path)] == [1, 20, 30]


def test_no_slide_may_overwrite_the_input_of_another(tmp_path):
    (table := tmp_path / "big.csv").write_text("x,y\n" + "".join(f"{n},{n % 7}\n" for n in range(40_000)))
    gdviz.save([gdviz.run("x^2"), gdviz.run(table, steps=1)], path := tmp_path / "talk.gdviz")
    with pytest.raises(gdviz.InputError, match=r"overwrite the input big\.csv"):
        gdviz.export(gdviz.run(path), table)


@pytest.mark.parametrize(
    ("slides", "words"),
    [
        ([], "either a `scene` or a list"),
        ([BOWL] * 201, "201 slides is past the limit of 200"),
        ([BOWL, {"like": 2}], "On slide 2, `like` must be the number of an earlier slide"),
        ([BOWL, {"like": True}], "earlier slide"),
        ([BOWL, {"source": {"kind": "table", "data": {"like": 1}}}], "Slide 1 has no table"),
        ([BOWL, BOWL | {"steps": "many"}], r"slides\[1\]\.steps"),
        ([BOWL | {"notes": [{"kind": "arrow", "at": [0, 0]}]}], "needs `to`"),
    ],
    ids=range(7),
)
def test_a_damaged_list_names_its_fault(tmp_path, slides, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run(written(tmp_path, *slides))


def test_too_few_or_too_many_are_not_saved(tmp_path):
    for results, words in (([], "no slide"), ([gdviz.run("x^2", steps=1)] * 201, "limit of 200")):
        with pytest.raises(gdviz.InputError, match=words):
            gdviz.save(results, tmp_path / "talk.gdviz")
    assert not list(tmp_path.iterdir())


def test_a_version_1_file_is_one_slide_and_keeps_its_path_among_others(tmp_path):
    old = Path(__file__).with_name("version-1.gdviz")
    assert len(storage.load_slides(old)) == 1
    gdviz.save([gdviz.run("x^2"), gdviz.run(old)], path := tmp_path / "talk.gdviz")
    np.testing.assert_allclose(gdviz.run(path, slide=2).runs[0].points[3], [-(0.6**3), -2 * 0.8**3])


def test_the_chosen_sliders(tmp_path):
    runs = [{"rule": "momentum"}, {"rule": "gd", "visible": False}, {"rule": "gd"}]
    path = written(tmp_path, BOWL | {"runs": runs}, {"like": 1, "sliders": ["beta"]}, {"like": 1, "sliders": []})
    shown = [
        [(each.run and each.run.index, each.setting.name) for each in chosen_sliders(gdviz.run(path, slide=number))]
        for number in (1, 2, 3)
    ]
    assert shown == [[(None, "a"), (0, "lr"), (2, "lr")], [(0, "beta")], []]
