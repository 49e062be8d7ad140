"""Random problems, runs and damaged files. Most are valid, so that they get past the checks and into the work."""

import base64
import json
from contextlib import suppress

import numpy as np
from scipy.special import logsumexp

import gdviz
from gdviz.optim.catalogue import built_in
from gdviz.scene.recorded import Packed

SCALARS = {
    "(x-1)^2 + 3(y+0.5)^2": lambda x, y: (x - 1) ** 2 + 3 * (y + 0.5) ** 2,
    "(1-x)^2 + 100(y-x^2)^2": lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
    "0.7(|x| + |y - 1|)": lambda x, y: 0.7 * (abs(x) + abs(y - 1)),
    "(-|x| + 0y)": lambda x, y: -abs(x),
    "sin(3x) cos(y)": lambda x, y: np.sin(3 * x) * np.cos(y),
    "x y": lambda x, y: x * y,
    "(x + 2y)": lambda x, y: x + 2 * y,
    "(sqrt(x) - log(y))": lambda x, y: np.sqrt(x) - np.log(y),
    "max(x, y^2)": lambda x, y: max(x, y**2),
    "exp(x^2 + y)": lambda x, y: np.exp(x**2 + y),
    "(floor(x) + y^4)": lambda x, y: np.floor(x) + y**4,
    "1/(x y)": lambda x, y: 1 / (x * y),
    "a (x^2 - y^2)": lambda x, y: x**2 - y**2,
}
VECTORS = {
    "x^T A x/2": lambda x, A, b: x @ A @ x / 2,
    "b·x": lambda x, A, b: b @ x,
    "‖Ax - b‖²": lambda x, A, b: np.sum((A @ x - b) ** 2),
    "‖x‖₁": lambda x, A, b: np.abs(x).sum(),
    "norm(x - b)": lambda x, A, b: np.linalg.norm(x - b),
    r"‖A^T x‖_\infty": lambda x, A, b: np.abs(A.T @ x).max(),
    "logsumexp(Ax)": lambda x, A, b: logsumexp(A @ x),
    r"(\sum_i (x_i - b_i)^4)": lambda x, A, b: np.sum((x - b) ** 4),
    "prod(cos(x))": lambda x, A, b: np.cos(x).prod(),
    "mean(cumsum(x).^2)": lambda x, A, b: np.mean(np.cumsum(x) ** 2),
    "trace(outer(x, b) A)": lambda x, A, b: np.trace(np.outer(x, b) @ A),
    "det(diag(x) + A)": lambda x, A, b: np.linalg.det(np.diag(x) + A),
    "sum(softmax(x) .* b)": lambda x, A, b: np.exp(x - logsumexp(x)) @ b,
}
# Each with what must not be positive.
SCALAR_SETS = {
    "x^2 + y^2 <= 1": lambda x, y: x**2 + y**2 - 1,
    "x^2 + y^2 >= 2": lambda x, y: 2 - x**2 - y**2,
    "x^2 + y^2 = 4": lambda x, y: abs(x**2 + y**2 - 4),
    "x^2 + y^2 <= 0": lambda x, y: x**2 + y**2,
    "x + y = 1": lambda x, y: abs(x + y - 1),
    "x + y <= 1": lambda x, y: x + y - 1,
    "x - 2y >= 0.5": lambda x, y: 0.5 - x + 2 * y,
    "0 <= x <= 2": lambda x, y: max(-x, x - 2),
    "y in [1, 1]": lambda x, y: abs(y - 1),
    "x = 0": lambda x, y: abs(x),
    "x >= 1e6": lambda x, y: 1 - x / 1e6,
    "|x| + |y| <= 1": lambda x, y: abs(x) + abs(y) - 1,
    "y >= x^2": lambda x, y: x**2 - y,
    "x y = 1": lambda x, y: abs(x * y - 1),
    "log(x) >= y": lambda x, y: y - np.log(x),
    "sin(x) <= y": lambda x, y: np.sin(x) - y,
    "x <= a": lambda x, y: x - 1,
}
VECTOR_SETS = {
    "x >= 0": lambda x, A, b: -x.min(),
    "sum(x) = 1": lambda x, A, b: abs(x.sum() - 1),
    "Ax <= b": lambda x, A, b: (A @ x - b).max(),
    "Ax = b": lambda x, A, b: np.abs(A @ x - b).max(),
    "‖x‖ <= 1": lambda x, A, b: np.linalg.norm(x) - 1,
    "‖x‖₁ <= 1": lambda x, A, b: np.abs(x).sum() - 1,
    "-1 <= x_i <= 1": lambda x, A, b: np.abs(x).max() - 1,
    "x^T A x <= 1": lambda x, A, b: x @ A @ x - 1,
}
SETTINGS = [
    *("lr=0.1", "lr=0.01", "lr=3", "lr=1e-300", "lr=1e200", "lr=tuned", "clip=0.5", "weight_decay=0.1", "label=$<b>"),
    *("schedule=cosine", "schedule=1/t", "schedule=warm-up", "search=armijo", "search=wolfe", "search=exact"),
]
MODELS = [
    *("linear", "linear:degree=3,l2=0.1", "linear:l1=0.1", "logistic", "logistic:l1=1e3", "softmax", "a*exp(b*x)"),
    *("mlp:hidden=2", "mlp:hidden=none", "mlp:hidden=3x1,activation=relu,init=zeros", "mlp:hidden=2,activation=gelu"),
    *("mlp:hidden=1,weights=1 -2 0.5 1e3 0", "mlp:hidden=2,output=softmax,l2=0.1", "a*log(x - b)"),
]
_TERMS = [
    *("g", "x", "m", "t", "f", "i/n", "norm(g)", "dot(g, m)", "sum(|x|)", "grad(x - lr*g)", "grad(grad(x))", "0"),
    *("sign(g)", "sqrt(m)", "g/norm(g)", "if(f > 1, g, m)", "norm(grad(m))", "1e308", "mod(t, 2)", "beta"),
]


def formula(random):
    """Its text, its value at a point, and for each constraint how far a point breaks it."""
    if random.random() < 0.55:
        terms, sets, where, arguments = SCALARS, SCALAR_SETS, "", tuple
    else:
        size = random.choice([1, 2, 2, 3, 5, 14])
        A, b = (np.reshape(random.choices(range(-2, 4), k=size**rank), (size,) * rank) for rank in (2, 1))
        terms, sets, arguments = VECTORS, VECTOR_SETS, lambda x: (x, A, b)
        where = f" where A = {A.tolist()}, b = {b.tolist()}, x in R^{size}"
    chosen, scale = random.sample(list(terms), random.randint(1, 2)), random.choice([1, 1, 1, 1, -1, 1e-9, 1e12])
    kept = random.sample(list(sets), random.choice([0, 0, 1, 1, 2, 3]))
    text = f"{scale}*({' + '.join(chosen)}){' s.t. ' * bool(kept)}{', '.join(kept)}{where}"
    return (
        text,
        lambda x: scale * sum(terms[each](*arguments(x)) for each in chosen),
        lambda x: [sets[each](*arguments(x)) for each in kept],
    )


def rule(random):
    def mix():
        return f"{random.choice(_TERMS)} {random.choice('+-*/')} {random.choice(_TERMS)}"

    first = random.choice(["", "", f"init m = {random.choice(_TERMS)}\n"])
    return f"{first}m = {mix()}\nx = x - lr*({random.choice(['g', 'g + m', mix()])})"


def runs(random, own_settings):
    def spec():
        name = random.choice([*built_in(), *built_in()[-7:], "gd", "ista", "fista", "own", "own", "own", "own"])
        given = random.sample(SETTINGS + own_settings * 3, random.choice([0, 0, 1, 1, 2]))
        return f"{name}:{','.join(given)}"

    specs = [spec() for _ in range(random.choice([1, 1, 2]))]
    options = {"optimizers": specs, "steps": random.choice([0, 1, 2, 12, 40]), "seed": random.randrange(3)}
    rare = {"maximize": True, "seeds": 3, "stop": random.choice(["step", "digits"]), "tol": 0}
    options |= {name: value for name, value in rare.items() if random.random() < 0.1}
    return options | ({"rules": {"own": rule(random)}} if any(each.startswith("own") for each in specs) else {})


def on_formula(random, text):
    own = ["constraint=penalty", "constraint=barrier"] if "s.t." in text else ["noise=0.3"]
    start = {"start": random.choice(["random", "0,0", "1,1", "-3,1e-9", "1e8,2"])} if "where" not in text else {}
    return runs(random, own) | (start if random.random() < 0.4 else {})


def on_table(random, folder):
    count = random.choice([2, 6, 12, 30, 30])
    kinds = [
        lambda: random.gauss(0, 1),
        lambda: random.gauss(0, 1),
        lambda: random.gauss(1e9, 1),
        lambda: random.choice([1e-50, 1, 1e50]) * random.random(),
        lambda: random.randrange(2),
        lambda: random.choice(["yes", "no"]),
        lambda: random.choice(["a", "<b>", "$c_"]),
        lambda: f"{random.randrange(9)} kg" if random.random() < 0.9 else "",
    ]
    columns = random.choices(kinds, k=random.choice([2, 2, 3, 3, 5]))
    rows = [["x", "a b", "$y", "<i>", "z"][: len(columns)], *([each() for each in columns] for _ in range(count))]
    (path := folder / "table.csv").write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    options = runs(random, ["batch=1", "batch=4", "batch=4,estimator=svrg", "batch=2,estimator=sarah"])
    held = random.choice([{}, {}, {"validation": 0.3}, {"validation": 0.5, "patience": 2}, {"standardize": False}])
    return path, options | held | {"model": random.choice([None, None, None, *MODELS])}


def on_graph(random, folder):
    count, features = random.choice([2, 5, 12, 30]), random.choice([0, 1, 3])
    labels, weights = random.choice(["ab", "abc?", "aaaaaab"]), random.choice([[1], [0, 1, 2], [1e-300, 1e99]])
    nodes = [
        [node, *random.choices([0, 1, -2.5], k=features), random.choice(labels)] for node in map(str, range(count))
    ]
    edges = [[*random.choices(range(count), k=2), random.choice(weights)] for _ in range(random.choice([1, count, 60]))]
    (graph := folder / "graph").mkdir(exist_ok=True)
    for name, rows in (
        ("nodes", [["id", *"pqr"[:features], "label"], *nodes]),
        ("edges", [["source", "target", "weight"], *edges]),
    ):
        (graph / f"{name}.csv").write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    samplers = [f"sampler={each}" for each in ("node", "neighbor,fanout=1", "walk,batch=1", "cluster,part=2")]
    return graph, runs(random, samplers) | {
        "sliders": {"layers": random.randint(1, 3), "hidden": random.choice([1, 4])}
    }


def on_function(random):
    size = random.choice([1, 2, 2, 4])
    functions = [
        lambda x: np.sum((x - 1) ** 2),
        lambda x: np.abs(x).sum(),
        lambda x: float(np.sum(x**4)) if x[0] > 0 else np.nan,
        lambda x: 1.0,
        lambda x: np.inf if abs(x[0]) > 2 else -1e200 * np.sum(x**2),
    ]
    options = runs(random, []) | {"start": [1.5] * size}
    if random.random() < 0.5:
        rows = np.reshape(random.choices([1, 1, 0.5, -2, 1e50], k=6 * size), (6, size))
        options["paths"] = {"mine": rows[: random.randint(1, 6)]}
    return random.choice(functions), options


def example_files(folder):
    """Between them, every part of the format."""
    notes = [
        {"kind": "text", "at": [0, 1], "text": "$x^2$"},
        {"kind": "arrow", "at": [0, 0], "to": [1, 1], "text": "up"},
        {"kind": "point", "at": [2, 1], "view": "loss"},
        {"kind": "curve", "formula": "x^2 + y^2 = 1", "at": [1, 0], "text": "c"},
    ]
    few, path = {"steps": 5}, {"mine": [[1, 1], [0.5, 0.2], [0.1, 0]]}
    results = [
        gdviz.run("a x^2 + |y| s.t. x + y >= 1", ["gd:lr=0.1", "bfgs:constraint=penalty"], paths=path, **few),
        gdviz.run(lambda x: x @ x, "gd:lr=0.1", start=(1, 2), **few),
        gdviz.run(lambda x: x @ x, "gd:lr=0.1", start=(1, 2, 3), **few),
        gdviz.run("xor", "gd:lr=0.1", model="mlp:hidden=1,weights=1 2 3 4 5", validation=0.2, patience=3, **few),
        gdviz.run("iris", "gd:lr=0.1,batch=8", **few),
        gdviz.run((np.arange(5.0)[:, None], np.arange(5.0) ** 2), "gd:lr=0.1", **few),
        gdviz.run("karate-club", "adam:lr=0.1", **few),
    ]
    files = []
    for result in results:
        gdviz.save(result, target := folder / "example.gdviz")
        scene = json.loads(target.read_text(encoding="utf-8"))["scene"] | {"notes": notes, "pauses": [1, 3]}
        second = {"like": 1, "step": 2, "sliders": ["lr"], "parts": ["first", "details"], "display": {"tab": "step"}}
        files.append(json.dumps({"gdviz": 2, "slides": [scene, second]}))
    return files


def _packed(numbers):
    return {"shape": numbers.shape, "data": base64.b64encode(Packed.of(numbers).data).decode()}


JUNK = [
    *(None, True, -1, 0, 1, 2, 0.5, 1e308, -1e308, 1e-320, 2**62, 2**70, "", "x", "<b>", "$\\frac$", "\0"),
    *([], [0], [[0, 0]], [1, 2, 3], [1e300, -1e300], ["x"], {}, {"lr": "x"}, {"like": 1}),
]
ARRAYS = [
    _packed(np.full(shape, value))
    for shape in [(), (0,), (6,), (1, 1), (6, 2), (6, 4)]
    for value in (np.nan, 1e308, 0.0)
]


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, child in children for place in places(child, (*path, key)))]


def damaged(random, text):
    """With one part removed or replaced, mostly by something of its own type, which the schema lets through."""
    parent = document = json.loads(text)
    *way, last = random.choice(places(document)[1:])
    for key in way:
        parent = parent[key]
    old = parent[last]
    kind = (int, float) if type(old) in (int, float) else type(old)
    alike = ARRAYS if isinstance(old, dict) and "shape" in old else [each for each in JUNK if isinstance(each, kind)]
    parent[last] = random.choice(alike if old is not None and random.random() < 0.85 else JUNK)
    if random.random() < 0.12:
        with suppress(KeyError):
            del parent[last]
    return json.dumps(document)


def mistyped(random, text):
    """With a few characters dropped, doubled or put in."""
    for _ in range(random.randint(1, 3)):
        at, other = random.randrange(len(text) + 1), random.randrange(len(text) + 1)
        put = random.choice(["", "", text[other : other + random.randint(1, 6)], *"0-.,;:=<^_'|()[]{}$\\\n"])
        text = text[:at] + put + text[at + random.choice([0, 1, 1, 3]) :]
    return text
