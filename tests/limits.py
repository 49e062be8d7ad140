"""Limits that are quick to reach from Python. `test_limits.py` runs them all in one capped process."""

import json
import sys
from pathlib import Path

import numpy as np

import gdviz

ONE_STEP = {"steps": 1, "optimizers": "gd:lr=0.001"}
BOWL = {"source": {"kind": "formula", "text": "x^2 + y^2"}, "runs": [{"settings": {"lr": 0.1}}], "steps": 1}


def run(source, **options):
    return gdviz.run(source, **ONE_STEP | options)


def scene(**body):
    (path := Path("a.gdviz")).write_text(json.dumps({"gdviz": 2} | body), encoding="utf-8")
    return gdviz.run(path)


def table(columns, target, **options):
    return run((np.random.default_rng(0).normal(size=(len(target), columns)), np.array(target)), **options)


def graph(classes):
    nodes = "".join(f"{each},c{each % classes}\n" for each in range(600))
    (folder := Path(f"graph{classes}")).mkdir()
    (folder / "nodes.csv").write_text(f"id,label\n{nodes}", encoding="utf-8")
    (folder / "edges.csv").write_text("0,1\n", encoding="utf-8")
    return run(folder)


def export(name, **options):
    gdviz.export(run("bowl", steps=options.get("worksheet", 1), tol=0), name, **options)


LIMITS = {
    "entries": (100, lambda n: run(f"sum(x^2) where x in R^{n}")),
    "sliders": (100, lambda n: run("x^2" + "".join(f" + a{i}" for i in range(n)))),
    "constraints": (500, lambda n: run(f"x^2 + y^2 s.t. x + y*range({n}) <= 1", start="0,0")),
    "seeds": (100, lambda n: run("bowl", seeds=n, optimizers="gd:lr=0.1,noise=1")),
    "layers": (12, lambda n: run("xor", model="mlp:hidden=" + "x".join("2" * n))),
    "units": (512, lambda n: run("xor", model=f"mlp:hidden={n}")),
    "classes": (100, lambda n: table(1, [f"c{i % n}" for i in range(3 * n)])),
    "parameters": (500, lambda n: table(n - 1, np.arange(20.0) / 7)),
    "classes of a graph": (256, graph),
    "a function's variables": (200, lambda n: run(lambda x: x @ x, start=np.ones(n), gradient=lambda x: 2 * x)),
    "slides": (200, lambda n: scene(slides=[BOWL, *[{"like": 1}] * (n - 1)])),
    "notes": (100, lambda n: scene(scene=BOWL | {"notes": [{"kind": "point", "at": [0, 0]}] * n})),
    "panels": (12, lambda n: export("a.png", view=",".join(["loss"] * n))),
    "worked steps": (30, lambda n: export("a.tex", worksheet=n)),
}
FAR_BEYOND = {
    "sum(x) where x in R^1000000000": "100",
    "sum(i=1..1e15, x^i)": "20,000",
    "sum(i=1..999, sum(j=1..999, sum(k=1..999, i j k x)))": "20,000",
    "x sum(eye(1000000))": "20,000",
    "x sum(outer(ones(9999), ones(9999)))": "20,000",
    "x sum(linspace(0, 1, 1e12))": "20,000",
    "sum(x^2) s.t. ‖x‖₁ <= 1 where x in R^100": "256",
    "x^2 s.t. x <= range(1e9)": "20,000",
}


def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except gdviz.InputError as error:
        return str(error)
    return "It was not refused."


if __name__ == "__main__":
    for name, (limit, action) in LIMITS.items():
        print(name, file=sys.stderr)
        action(limit)
        assert f"{limit:,}" in (said := refusal(action, limit + 1)), said
    for text, named in FAR_BEYOND.items():
        assert named in (said := refusal(run, text))[:200], (text, said)
    assert "250,000" in refusal(run, "xor", model="mlp:hidden=512x512")
    assert "1,000,000" in refusal(run, "bowl", paths={"long": np.ones((1_000_002, 2))})
    assert "500" in refusal(table, 20, np.arange(30.0) / 7, model="linear:degree=12")
