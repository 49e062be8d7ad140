import base64
import gzip
import json
import re

import numpy as np
import pytest
from msgspec.structs import replace

import gdviz
from gdviz.analysis.maps.work import finished
from gdviz.figures.marks import Box, Lines
from gdviz.figures.panels import panels_of
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Immediate
from gdviz.figures.views import views_for
from gdviz.options import ExportOptions, FigureOptions
from gdviz.render.buffers import as_array
from gdviz.render.handouts.page import web_page
from gdviz.render.handouts.slide import Detail, kept_steps
from gdviz.render.handouts.staging import pane_page
from gdviz.render.qt import application
from gdviz.render.stills import Picture, as_image

BOWL = {"start": (4, 2), "optimizers": ["gd:lr=0.1", "momentum:lr=0.05,beta=0.5"], "steps": 8}
MARKUP = '</script><img src=x onerror="document.title=1"> & <b>bold</b>'


def with_words(result, **words):
    return gdviz.run(replace(result.scene, **words))


def data_of(path):
    packed = re.findall(r'application/gzip" data-title="[^"]*">([^<]*)<', path.read_text("utf-8"))
    return [json.loads(gzip.decompress(base64.b64decode(each))) for each in packed]


def count(pixels, colour):
    return int((np.abs(pixels - list(bytes.fromhex(colour[1:]))).max(axis=2) < 12).sum())


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    first = with_words(gdviz.run("x^2 + 3y^2", **BOWL), title="A bowl", caption=r"Is $\eta = 0.1$ safe?", step=0)
    second = gdviz.run("(x - 1)^2", start=3, optimizers="gd:lr=0.25", steps=3)
    second = with_words(second, title=MARKUP, caption=MARKUP, runs=(replace(second.scene.runs[0], name=MARKUP),))
    gdviz.export([first, second], path := tmp_path_factory.mktemp("page") / "talk.html", vary="lr=0.05,0.4")
    return path


def test_keys_and_buttons_step_through_the_arithmetic(browser, talk):
    browser.open(talk)
    assert (browser.text("#title"), browser.text("#counter")) == ("A bowl", "step 0 of 8")
    start = browser.pixels()
    browser["#forward"].click()
    assert browser.text("#working").endswith("(4, 2) − 0.1(8, 12) = (3.2, 0.8)")
    browser.press(browser.keys.RIGHT)
    assert browser.text("#working").endswith("= (2.56, 0.32)")
    assert browser.text(".run output") == "6.861"
    assert count(browser.pixels(), LIGHT.runs[0]) > count(start, LIGHT.runs[0]) + 100
    browser.all(".run button")[1].click()
    # m = 0.5(8, 12) + (7.2, 8.4), from (3.6, 1.4).
    assert browser.text("#heading") == "Momentum, step 2"
    assert browser.text("#working").endswith("0.05(11.2, 14.4) = (3.04, 0.68)")
    browser["#back"].click()
    browser.press(browser.keys.LEFT, browser.keys.LEFT)
    assert (browser.pixels() == start).all()


def test_it_plays_to_the_end_and_scrubs(browser, talk):
    browser.open(talk)
    browser.press(browser.keys.SPACE)
    browser.wait(lambda: browser.text("#counter") == "step 8 of 8")
    assert browser["#play"].accessible_name == "Play"
    assert browser.text("#verdict").startswith("GD ")
    browser["#scrub"].click()
    assert browser.text("#counter") == "step 4 of 8"
    browser.actions().drag_and_drop_by_offset(browser["#scrub"], -browser["#scrub"].size["width"] // 4, 0).perform()
    assert browser.text("#counter") == "step 2 of 8"


def test_a_hidden_run_leaves_every_plot(browser, talk):
    browser.open(talk)
    browser.press(browser.keys.END)
    assert all(count(browser.pixels(pane), LIGHT.runs[1]) > 50 for pane in range(3))
    browser.all(".run input")[1].click()
    for pane in range(3):
        assert count(browser.pixels(pane), LIGHT.runs[1]) == 0 < count(browser.pixels(pane), LIGHT.runs[0])


def test_the_slider_shows_another_rate_at_the_same_step(browser, talk):
    browser.open(talk)
    browser.press(browser.keys.RIGHT)
    before = browser.pixels()
    browser["#vary"].click()
    browser.press(browser.keys.RIGHT)
    assert browser.text("#value") == "0.4"
    assert browser.text("#working").endswith("0.4(8, 12) = (0.8, −2.8)")
    assert 0 < (browser.pixels() != before).any(axis=2).mean() < 0.1


def test_slides_turn_and_their_text_stays_text(browser, talk):
    browser.open(talk)
    assert browser["#caption svg"].accessible_name
    browser["#later"].click()
    browser.wait(lambda: browser.text("#title") == MARKUP)
    assert browser.text("#caption") == MARKUP
    assert browser.text(".run b").startswith("</script><img")
    assert (browser.all("img"), browser.driver.title) == ([], "A bowl")
    assert browser.text("#working").endswith("= 1.25")
    browser.driver.refresh()
    browser.wait(lambda: browser.text("#title") == MARKUP)
    browser.press(browser.keys.PAGE_UP)
    browser.wait(lambda: browser.text("#title") == "A bowl")


def test_on_a_phone_it_fits_and_asks_for_nothing(browser, talk):
    browser.open(talk, 360, 740, is_phone=True)
    assert browser.driver.execute_script("return document.documentElement.scrollWidth") == 360
    assert browser["canvas"].size["width"] > 340
    for part in ("canvas", "#play", "#vary"):
        assert browser[part].rect["y"] + browser[part].rect["height"] <= 740
    assert browser.driver.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("x^2 + 3y^2 s.t. x + y >= 1", {"start": (3, 2)}),
        ("x^4 - x^2", {"start": 1}),
        ((np.arange(24.0).reshape(12, 2) % 7, np.arange(12) % 2), {"model": "logistic"}),
        ("karate-club", {}),
    ],
    ids=["constrained", "curve", "table", "graph"],
)
def test_the_browser_draws_every_view_as_the_painter_does(browser, tmp_path, source, options):
    application()
    result = gdviz.run(source, steps=4, **options)
    names = [view.name for view in views_for(result.problem) if view.name != "overview"]
    for group in (names[:6], names[6:]):
        # A count other than three gives panes of one size.
        views = ",".join([*group, "loss", "loss", "loss", "loss"][: max(4, len(group))])
        wanted = ExportOptions(views, vary="none", from_step=4)
        (path := tmp_path / "views.html").write_text(finished(web_page([result], wanted, Detail(2))), "utf-8")
        browser.open(path, 1300, 2200)
        for panel in panels_of(result, views, FigureOptions())[: len(group)]:
            shown = browser.pixels(panel.index)
            page = pane_page(result, panel, 4, Box(0, 0, 480, 360), LIGHT, Immediate())
            image = as_image(page, Picture(size=(480, 360), options=ExportOptions(text_scale=1.5)))
            assert _difference(shown, as_array(image)[..., 2::-1]) < 30, panel.view.name


def _difference(shown, painted):
    """The greatest in any block of 12 pixels, below the pane's title."""
    from PIL import Image

    small = [Image.fromarray(each.astype(np.uint8)).resize((40, 30), Image.BILINEAR) for each in (shown, painted)]
    return np.abs(np.subtract(*(np.asarray(each, int) for each in small)))[3:-1, 1:-1].max()


def test_a_usual_slide_is_under_a_megabyte_and_has_every_step(cli, tmp_path):
    methods = ["--optimizer", "gd", "--optimizer", "momentum", "--optimizer", "adam"]
    path = tmp_path / "race.html"
    assert cli("export", "rosenbrock", *methods, "--steps", 100, "-o", path)[0] == 0
    root = data_of(path)[0][-1]
    assert path.stat().st_size < 1_000_000
    assert len(root["variants"]) == 9
    assert [stop[0] for stop in root["variants"][root["slider"]["own"]]["stops"]] == list(range(101))


def test_a_long_run_keeps_its_opening_and_its_end():
    steps = kept_steps(gdviz.run("x^2", start=1, optimizers="gd:lr=1e-4", steps=20_000, tol=0), 0, 20_000, 60)
    assert steps[:2] == [20_000, 0]
    assert set(range(20)) <= set(steps)
    assert len(steps) <= 60


def test_a_file_exports_all_its_slides_or_one(cli, tmp_path):
    slides = [with_words(gdviz.run("x^2", start=start, steps=2), title=f"From {start}") for start in (1, 2, 3)]
    gdviz.save(slides, talk := tmp_path / "talk.gdviz")
    path = tmp_path / "talk.html"
    assert cli("export", talk, "--vary", "none", "-o", path)[0] == 0
    assert [each[-1]["title"] for each in data_of(path)] == ["From 1", "From 2", "From 3"]
    assert cli("export", talk, "--vary", "none", "--slide", 2, "-o", path)[0] == 0
    assert [(each[-1]["title"], each[-1]["slider"]) for each in data_of(path)] == [("From 2", None)]


def test_a_formulas_own_slider_comes_first(tmp_path):
    result = gdviz.run("a*x^2", sliders={"a": 1}, start=1, optimizers="gd:lr=0.1", steps=1)
    gdviz.export(result, path := tmp_path / "own.html", view="loss", vary="a=2")
    pool = data_of(path)[0]
    # 1 × 0.8² and 2 × 0.6².
    assert [pool[each["stops"][-1][2][0]][1] for each in pool[-1]["variants"]] == ["0.64", "0.72"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.html", {"vary": "rate"}, "setting to vary"),
        ("a.html", {"vary": "lr=fast"}, "A value of lr"),
        ("a.html", {"vary": "lr=" + ",".join(map(str, range(1, 40)))}, "limit of 21"),
        ("a.html", {"from_step": 2, "step": 1}, "cannot begin"),
        ("a.pdf", {"vary": "lr"}, "Only a web page"),
        ("a.png", {}, "several slides"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, name, options, message):
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.export([gdviz.run("x^2", start=1, steps=2)] * 2, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_question_gives_nothing_away():
    def figure(view, step, ends_at):
        result = with_words(gdviz.run("x^2 + 3y^2", **BOWL), step=ends_at)
        (panel,) = panels_of(result, view, FigureOptions())
        return pane_page(result, panel, step, Box(0, 0, 480, 360), LIGHT, Immediate()).figures[0]

    def curves(*arguments):
        return [mark for mark in figure("loss", *arguments).marks if isinstance(mark, Lines) and len(mark.points) > 8]

    application()
    assert figure("landscape", 0, 0).notes == ()
    assert (len(curves(0, 0)), len(curves(0, None))) == (0, 2)


def test_few_steps_are_drawn_past_the_end_of_a_slide(tmp_path):
    slide = with_words(gdviz.run("x^2", start=1, optimizers="gd:lr=0.01", steps=200), step=3)
    gdviz.export([slide, slide], path := tmp_path / "short.html", view="loss", vary="none")
    first, second = data_of(path)
    steps = [stop[0] for stop in first[-1]["variants"][0]["stops"]]
    assert (steps[:5], steps[-1], len(steps) < 80) == ([0, 1, 2, 3, 4], 200, True)
    assert second == first


def test_play_on_a_question_runs_the_next_slide(browser, tmp_path):
    slides = [with_words(gdviz.run("x^2", start=1, steps=steps), title=f"With {steps}") for steps in (0, 2)]
    gdviz.export(slides, path := tmp_path / "asked.html", view="landscape", vary="none")
    browser.open(path)
    assert not browser["#forward"].is_enabled()
    browser["#play"].click()
    browser.wait(lambda: browser.text("#counter") == "step 2 of 2")
    assert browser.text("#title") == "With 2"


@pytest.mark.parametrize(("rate", "least", "most"), [(0.3, 5, 15), (1.0, 2, 41)])
def test_a_run_at_rest_keeps_its_picture_and_one_that_hops_does_not(tmp_path, rate, least, most):
    result = gdviz.run("x^2 + y^2", start=(1, 1), optimizers=f"gd:lr={rate}", steps=40, tol=0)
    gdviz.export(result, path := tmp_path / "rest.html", view="landscape", vary="none")
    pictures = [stop[1][0] for stop in data_of(path)[0][-1]["variants"][0]["stops"]]
    assert least <= len(set(pictures)) <= most
    assert all(np.diff(pictures)) == (rate == 1)


def test_a_race_with_a_formulas_slider_is_under_a_megabyte(tmp_path):
    runs = ["gd:lr=0.05", "momentum:lr=0.02", "rmsprop:lr=0.02", "adam:lr=0.2"]
    gdviz.export(gdviz.run("x^2 + 6y^2 + c x y", start=(-2.1, 1.8), optimizers=runs), path := tmp_path / "race.html")
    assert path.stat().st_size < 1_000_000
