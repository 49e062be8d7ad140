import numpy as np
import pytest

import gdviz
from gdviz.analysis.graphs.layout import layouts
from gdviz.analysis.graphs.snapshot import snapshot
from gdviz.analysis.grids import refine_grid
from gdviz.analysis.projection import project_paths
from gdviz.figures.marks import Box, Lines, Text
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import find_view, views_for
from gdviz.problems.graphs.examples import communities
from gdviz.render.stills import Picture
from tests.support import count_colour, ink_of, rgb

RACE = ["adam:lr=0.02", "adam:lr=0.02,sampler=neighbor,fanout=1"]


def figures(result, view, step):
    return find_view(view, result.problem).build(Frame(result, step, Box(0, 0, 800, 600), LIGHT, Immediate()))


@pytest.fixture(scope="module")
def club():
    return gdviz.run("karate-club", optimizers=RACE, steps=30)


@pytest.fixture(scope="module")
def projection(club):
    return list(project_paths(tuple((trace, 30) for trace in club.traces)))[-1]


def test_the_plane_is_the_principal_one(club, projection):
    points = np.array([club.problem.layout.join(each.state_at(step)[1]) for each in club.traces for step in range(31)])
    _, spreads, directions = np.linalg.svd(points - points.mean(axis=0))
    plane = projection.plane
    assert np.abs(plane.basis @ directions[:2].T) == pytest.approx(np.eye(2), abs=1e-8)
    assert f"{(spreads[:2] ** 2).sum() / (spreads**2).sum():.1%}" in plane.note
    for trace, path in zip(club.traces, projection.paths, strict=True):
        assert path.losses == pytest.approx(trace.values)


def test_the_grids_refine_and_hold_the_true_loss(club, projection):
    grids = [grid for grid in refine_grid(club.problem, projection.plane, ((-3, 2), (-1, 4)), 181, False) if grid]
    assert [len(grid.xs) for grid in grids] == [9, 17, 33, 65]
    for row, column in [(0, 0), (16, 48), (7, 62), (64, 1)]:
        point = projection.plane.lift(np.array([grids[-1].xs[column], grids[-1].ys[row]]))
        assert grids[-1].values[row, column] == pytest.approx(club.problem.values(point))


def test_the_heads_carry_the_true_loss(club):
    texts = [mark.text for mark in figures(club, "landscape", 30)[0].marks if isinstance(mark, Text)]
    _, loss = next(text for text in texts if text.startswith(club.runs[0].name[:18])).rsplit(" ", 1)
    assert float(loss) == pytest.approx(club.runs[0].values[30], rel=5e-3)


@pytest.mark.parametrize("step", [0, 3, 30])
def test_crosses_mark_the_mistakes_that_the_accuracies_count(club, step):
    extras, split = club.runs[0].trace.extras, club.problem.graph.split._asdict()
    wrong = sum((1 - extras[f"{name}_accuracy"][step]) * len(nodes) for name, nodes in split.items())
    marks = figures(club, "graph", step)[0].marks
    assert sum(isinstance(mark, Text) and mark.text == "✗" for mark in marks) == round(wrong)


def test_the_highlight_is_the_subgraph_of_the_step_just_taken(club):
    trace = club.traces[1]
    for step in range(1, 12):
        sample = snapshot(club.problem, trace.state_at(step)).sample
        assert sample.touched.sum() == trace.extras["nodes"][step - 1]
        assert np.unique(sample.edges).tolist() == np.flatnonzero(sample.touched).tolist()
        assert club.problem.graph.adjacency[sample.edges[:, 0], sample.edges[:, 1]].all()


def test_the_layout_puts_communities_apart():
    graph = communities(400, 4, 0.05, 1)
    places = list(layouts(graph))[-1].places
    centres = np.array([places[graph.labels == label].mean(axis=0) for label in range(4)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == graph.labels).mean() > 0.9


def test_a_view_survives_other_graphs_being_drawn(club):
    store, view = Immediate(), find_view("graph", club.problem)
    for step in (0, 1):
        assert view.build(Frame(club, step, Box(0, 0, 800, 600), LIGHT, store))[0].subject.snapshot.step == step
        for nodes in (40, 41, 42):
            other = gdviz.run("communities", sliders={"nodes": nodes}, steps=0)
            snapshot(other.problem, other.traces[0].state_at(0))


def test_a_large_graph_is_drawn_as_a_stated_subset():
    result = gdviz.run("communities", sliders={"nodes": 20_000}, optimizers=RACE[1:], steps=12)
    plot, caption = figures(result, "graph", 7)
    assert len(plot.subject.places) == 2_000
    assert "a subset of 2,000 nodes" in caption.notes[0]
    assert any(isinstance(mark, Lines) and len(mark.points) > 1 for mark in figures(result, "landscape", 7)[0].marks)


def test_a_diverged_run_is_left_off_the_plane():
    result = gdviz.run("karate-club", optimizers=["gd:lr=1e9", RACE[0]], steps=60)
    assert "1 run that diverged" in figures(result, "landscape", 60)[0].notes[-1]
    assert "overflowed" in figures(result, "graph", 60)[1].notes[0]
    with pytest.raises(gdviz.InputError, match="diverged"):
        figures(gdviz.run("karate-club", optimizers="gd:lr=1e9"), "landscape", 0)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": 0},
        {"steps": 1, "sliders": {"layers": 1}},
        {"steps": 9, "sliders": {"hidden": 1, "layers": 4}, "maximize": True},
        {"steps": 5, "optimizers": "gd:lr=1e-300"},
        {"steps": 60, "optimizers": ["gd:lr=1e9,sampler=walk", "adam:lr=1e6,sampler=cluster"]},
    ],
    ids=str,
)
def test_every_view_draws(qapp, options):
    result = gdviz.run("karate-club", **options)
    for view in {view.name for view in views_for(result.problem)} - {"overview"}:
        picture = Picture(view, (400, 300))
        assert next(ink_of(picture.page(result, result.last_step, Immediate()), picture, "marks")) > 10, view


def test_an_export_shows_both_classes(cli, tmp_path):
    assert cli("export", "karate-club", "--steps", "60", "--set", "layout=embedding", "-o", tmp_path / "g.png")[0] == 0
    assert all(count_colour(rgb(tmp_path / "g.png"), LIGHT.class_pen(index).colour) > 3000 for index in (0, 1))
