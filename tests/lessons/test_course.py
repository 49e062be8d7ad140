"""The shape of the course, and what a lesson's name means on the command line."""

import base64
import gzip
import re

import numpy as np
import pytest

import gdviz
from gdviz.formula.mathmode import as_seen, pieces_of
from gdviz.scene.deck import is_question
from gdviz.scene.edits import with_example
from gdviz.scene.library import lesson, lesson_files, lesson_slides, presets
from gdviz.scene.sliders import chosen_sliders
from gdviz.scene.source import unwatched


def test_every_file_is_in_a_chapter_under_a_name_of_its_own():
    paths = set(lesson_files().values())
    assert paths == set(next(iter(paths)).parent.glob("*.gdviz"))
    assert not presets().keys() & lesson_files().keys()


@pytest.mark.parametrize("name", lesson_files())
def test_a_lesson_asks_runs_explains_and_sets_a_task(name):
    question, run, *reasons, trial = slides = lesson_slides(name)
    assert is_question(question) and not question.display.overlays
    assert (question.source.problem(unwatched).title, question.start) == (
        run.source.problem(unwatched).title,
        run.start,
    )
    assert [(each.rule, each.settings) for each in question.runs] == [(each.rule, each.settings) for each in run.runs]
    assert (lesson(name), run.step) == (run, None)
    assert reasons and trial.title == "Try it"
    for scene in slides:
        assert scene.title and len(as_seen(scene.caption)) <= 250
        assert all(piece.latex or "$" not in piece.text for piece in pieces_of(scene.caption))


@pytest.mark.parametrize("name", [name for name in lesson_files() if lesson_slides(name)[-1].sliders])
def test_a_task_offers_its_sliders_to_an_audience(name):
    trial = lesson_slides(name)[-1]
    assert {each.setting.name for each in chosen_sliders(gdviz.run(trial, steps=1))} == set(trial.sliders)


def test_a_lesson_gives_its_run_unless_a_slide_is_named(cli):
    def steps(*words):
        return len(cli("run", "two-variables", "--format", "csv", *words)[1].splitlines()) - 2

    assert (steps(), steps("--slide", "1"), steps("--steps", "3")) == (20, 0, 3)


def test_a_lesson_is_handed_out_whole_and_in_order(cli, qapp, tmp_path):
    cli("export", "one-variable", "-o", str(page := tmp_path / "a.html"), "--vary", "none")
    titles = re.findall(r'data-title="([^"]*)"', page.read_text(encoding="utf-8"))
    assert titles == ["One variable, by hand", "Each step keeps 60%", "Why", "Try it"]
    cli("export", "one-variable", "-o", str(pages := tmp_path / "a.pdf"))
    assert b"/Count 4" in pages.read_bytes()


def test_a_handout_works_backpropagation_for_the_slides_row(qapp, tmp_path):
    gdviz.export(gdviz.run("backpropagation-by-hand", slide=3), page := tmp_path / "a.html")
    [packed] = re.findall(r'<script type="application/gzip"[^>]*>([^<]*)', page.read_text(encoding="utf-8"))
    assert b"Forward, on row 3" in gzip.decompress(base64.b64decode(packed))


@pytest.mark.parametrize("name", ["gradient-ascent", "following-the-tangent"])
def test_an_unknown_name_with_hyphens_is_not_a_subtraction(name):
    with pytest.raises(gdviz.InputError, match="no preset, lesson or file"):
        gdviz.run(name)
    assert gdviz.run("alpha-theta", steps=0).variables == ["alpha", "theta"]


@pytest.mark.parametrize("name", presets())
def test_every_run_of_a_preset_descends(name):
    result = gdviz.run(name)
    assert len(result.runs) >= 3
    assert all(np.nanmin(run.values) < run.values[0] - 0.1 and run.outcome != "undefined" for run in result.runs)


@pytest.mark.parametrize("name", ["steepest-descent", "projection-and-kkt", "local-minima", "learning-rate"])
@pytest.mark.parametrize("example", ["rosenbrock", "double-well"])
def test_any_slide_takes_its_runs_to_an_example(name, example):
    preset = presets()[example]
    for scene in lesson_slides(name):
        result = gdviz.run(with_example(scene, preset.scene()))
        assert [(run.rule, run.settings) for run in result.scene.runs] == [(r.rule, r.settings) for r in scene.runs]
        assert (result.scene.start, result.scene.notes, result.scene.maximize) == (preset.start, (), False)
        assert result.last_step > 0
