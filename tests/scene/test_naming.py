import pytest

import gdviz


def names(source, *specs, **options):
    return [run.name for run in gdviz.run(source, optimizers=specs, steps=2, **options).runs]


@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        ("gd:lr=0.1 adam:lr=0.2,beta1=0.5", "GD; Adam"),
        ("gd:lr=0.1 gd:lr=0.2 adam", "GD, η = 0.1; GD, η = 0.2; Adam"),
        ("gd:lr=0.10001 gd:lr=0.10002", "GD, η = 0.10001; GD, η = 0.10002"),
        ("momentum:beta=0.5 momentum", "Momentum, β = 0.5; Momentum, β = 0.9"),
        ("gd:lr=0.1 gd:lr=0.2,schedule=cosine gd:noise=2", "GD; GD, cosine; GD, noise 2"),
        ("gd:lr=0.1 gd:lr=0.2 gd:search=armijo", "GD, η = 0.1; GD, η = 0.2; GD, armijo"),
        ("gd:lr=0.1 gd:lr=0.1", "GD #1; GD #2"),
        ("gd:lr=0.1,label=Slow gd:lr=0.2", "Slow; GD"),
        ("adam:label=GD gd", "GD; GD #1"),
    ],
)
def test_names_say_what_differs(specs, expected):
    assert names("x^2+y^2", *specs.split()) == expected.split("; ")


def test_descent_on_batches_has_its_own_names(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i},{i * i % 7}\n" for i in range(20)))
    specs = "gd", "gd:batch=1", "gd:batch=8", "gd:batch=1,estimator=svrg", "adam", "adam:batch=1"
    assert names(table, *specs) == ["GD", "SGD", "SGD, batch 8", "SVRG", "Adam", "Adam, batch 1"]
    assert names(table, "gd:batch=20") == ["GD"]


def test_the_label_keeps_every_setting():
    assert gdviz.run("x^2", optimizers="gd:lr=0.1").runs[0].label == "GD (η = 0.1)"


@pytest.mark.parametrize(("start", "steps"), [((1, 1), 70), ((1, 1), 5000), ((1, 0), 5000)])
def test_a_verdict_shows_no_dust(start, steps):
    run = gdviz.run("(x+1.427)^2/9 + (y-(x+1.427)^4/300)^2", start=start, steps=steps, optimizers="gd:lr=0.3").runs[0]
    assert 0 < abs(run.points[-1, 1]) < 1e-6
    assert ", 0)" in run.verdict
