"""Lessons' slides as a reader meets and changes them, and plain descent written out apart from gdviz."""

import numpy as np

import gdviz
from gdviz.scene import edits
from gdviz.scene.library import lesson_slides
from gdviz.scene.source import unwatched


def slide(name, number, *quoted):
    """The scene, whose caption must still say what the test is about to check."""
    scene = lesson_slides(name)[number - 1]
    assert [words for words in quoted if words not in scene.caption] == []
    return scene


def runs(name, number, *quoted, **options):
    return gdviz.run(slide(name, number, *quoted), **options).runs


def with_set(scene, **settings):
    """The run in focus, after its card has been given these settings."""
    for name, value in settings.items():
        scene = edits.with_setting(scene, scene.display.focus, name, value)
    kept = edits.applicable_settings(scene.source.problem(unwatched), scene.runs[scene.display.focus])
    return gdviz.run(edits.with_run(scene, scene.display.focus, settings=kept)).focus


def typed(scene, formula):
    return gdviz.run(edits.with_formula(scene, formula))


def descend(gradient, start, rate, steps, beta=0.0):
    """A start may hold arrays, for many runs at once."""
    points, velocity = [np.array(start, dtype=float)], 0.0
    for _ in range(steps):
        velocity = beta * velocity + np.array(gradient(*points[-1]))
        points.append(points[-1] - rate * velocity)
    return np.array(points)


def turns(points):
    moves = np.diff(points, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    return np.arccos(np.clip((moves[1:] * moves[:-1]).sum(axis=1), -1, 1))
