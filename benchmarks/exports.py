"""Stills and animations, against matplotlib drawing the same contours and paths."""

import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter

import gdviz
from benchmarks.timing import Row, command_seconds, median_seconds
from gdviz.render.qt import application

FORMULA = "(x^2 - 1)^2 + 2(y - x/2)^2 + sin(3y)/3"
RUNS = ["gd:lr=0.02", "momentum:lr=0.01", "nesterov:lr=0.01", "rmsprop:lr=0.02", "adam:lr=0.1"]
PEAK_MEMORY = """
import sys, gdviz
gdviz.export(gdviz.run("hills"), sys.argv[1], duration=float(sys.argv[2]))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def matplotlib_figure(result, size):
    figure, axes = plt.subplots(figsize=(9.6, 7.2), dpi=size[0] / 9.6)
    xs, ys = np.meshgrid(*(np.linspace(*span, 181) for span in result.limits))
    values = result.problem.values(np.dstack([xs, ys]))
    figure.colorbar(axes.contourf(xs, ys, values, 15))
    axes.contour(xs, ys, values, 15, colors="grey", linewidths=0.5)
    lines = [axes.plot(*run.points.T, label=run.label)[0] for run in result.runs]
    axes.legend(loc="upper right")
    return figure, lines


def matplotlib_still(result, path, size):
    figure, _ = matplotlib_figure(result, size)
    figure.savefig(path)
    plt.close(figure)


def matplotlib_gif(result, path, frames):
    figure, lines = matplotlib_figure(result, (960, 720))

    def draw(frame):
        for line, run in zip(lines, result.runs, strict=True):
            line.set_data(*run.points[: 1 + result.last_step * frame // (frames - 1)].T)

    FuncAnimation(figure, draw, frames).save(path, PillowWriter(fps=20))
    plt.close(figure)


def peak_megabytes(path, seconds):
    return (
        int(subprocess.run([sys.executable, "-c", PEAK_MEMORY, path, str(seconds)], capture_output=True).stdout) / 1024
    )


def _stills(result, folder):
    for suffix, size in (("png", (1600, 1200)), ("png", (5000, 3750)), ("svg", (1600, 1200)), ("pdf", (1600, 1200))):
        path = folder / f"still.{suffix}"
        ours = median_seconds(lambda path=path, size=size: gdviz.export(result, path, size=size), 5)
        theirs = median_seconds(lambda path=path, size=size: matplotlib_still(result, path, size), 3)
        yield Row(f"Contours as {suffix.upper()}, {size[0]}×{size[1]}", ours, "s", "matplotlib", theirs, "2×")
    yield Row(
        "`gdviz export` of the overview",
        command_seconds("export", FORMULA, "--view", "overview", "-o", str(folder / "a.png")),
        target="1.5 s",
    )


def measure():
    application(offscreen=True)
    plt.switch_backend("agg")
    result = gdviz.run(FORMULA, start=(-0.2, 1.8), range="-2:2,-1.5:2", optimizers=RUNS, tol=0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _stills(result, folder)
        ours = median_seconds(lambda: gdviz.export(result, folder / "a.gif"), 3)
        theirs = median_seconds(lambda: matplotlib_gif(result, folder / "b.gif", 120), 1, warm=False)
        yield Row("GIF, 120 frames of 960×720, 5 paths", ours, "s", "matplotlib with Pillow", theirs, "8×")
        yield Row(
            "… 1,200 frames", median_seconds(lambda: gdviz.export(result, folder / "a.gif", duration=60), 1, warm=False)
        )
        yield Row("… as MP4", median_seconds(lambda: gdviz.export(result, folder / "a.mp4"), 1))
        orbit = median_seconds(lambda: gdviz.export(result, folder / "a.gif", "surface", orbit=True), 1, warm=False)
        yield Row("… of the surface, orbiting", orbit)
        for seconds in (6, 60):
            yield Row(
                f"Peak memory for a GIF of {20 * seconds:,} frames", peak_megabytes(folder / "c.gif", seconds), "MB"
            )
