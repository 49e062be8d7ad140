"""Reads shown lines as a person would, and redoes them in exact decimals with none of gdviz's code."""

import operator
import random
import re

import mpmath
import numpy as np
import pytest

import gdviz
from gdviz.analysis.arithmetic import is_true
from gdviz.analysis.derivation import derive
from gdviz.formula.compiling import evaluate
from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.reading import read_formula
from gdviz.optim.catalogue import built_in
from tests.methods import spec_of

MP = mpmath.mp.clone()
MP.dps = 80
SCOPE = {name: getattr(MP, name) for name in ("sin", "cos", "tanh", "exp", "sqrt", "sign", "mpf", "pi", "e", "ln")}
SCOPE |= {"pick": lambda condition, then, otherwise: then if condition else otherwise}
PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−×·[]", "0123456789--**()")
NUMBER = r"(?<![\w.])\d+\.?\d*(?:e-?\d+)?"
FORMULAS = ["1.5x^2 + 2xy + 3y^2 - 2x + 8y", "sin(x)*cos(y) + (x^2 + y^2)/7", "exp(x/3) + ln(1 + y^2) + x^2/0.3"]


def value_of(text, **variables):
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda power: f"^({power[0]})", text).translate(PLAIN)
    text = re.sub(rf"√({NUMBER}|\w)", r"√(\1)", re.sub(r"\|(.*?)\|", r"abs(\1)", text))
    for old, new in {"√": "sqrt", "^": "**", "π": "pi", "if(": "pick(", "≤": "<=", "≥": ">=", " = ": " == "}.items():
        text = text.replace(old, new)
    text = re.sub(NUMBER, lambda number: f"mpf('{number[0]}')", text)
    return eval(re.sub(r"\)(?=[\w(])", ")*", text), SCOPE | variables)


def unbroken(latex):
    return latex.replace(" \\\\\n&\\qquad", "").replace(r" \quad{}", "").splitlines()


def from_latex(line):
    line = re.sub(r"\\left|\\right|&|\\quad| \\\\$", "", line).replace(r"\approx", "≈")
    line = re.sub(r"(?<=\d) \\times 10\^\{(-?\d+)\}", r"e\1", line).replace(r"\times", "×")
    line = re.sub(r"\\operatorname\{(\w+)\}", r"\1", line)
    while (inner := re.sub(r"(\^|sqrt)\{([^{}]*)\}", r"\1(\2)", line)) != line or r"\frac" in line:
        line = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", inner)
        line = re.sub(r"\\(?:text|hat)\{([^{}]*)\}|_\{[^{}]*\}", "", line)
    return line.replace("\\", "")


def rounds_to(worked, shown, digits):
    place = MP.floor(MP.log10(min(abs(worked), abs(shown))) + 1e-50) if worked and shown else -400
    return abs(worked - shown) <= MP.mpf("0.500000001") * 10 ** (place + 1 - digits)


def check_lines(lines, digits):
    """Gives the signs before the results that it could redo."""
    signs = []
    for line in lines:
        match = re.fullmatch(r".* [=≈] ([^=≈]*[^=≈\s]) ([=≈]) ([-−]?[\d.]+(?:e[-−]?\d+)?)", line)
        if not match or "cases" in line:
            continue
        try:
            worked = value_of(match[1])
        except (NameError, SyntaxError):
            assert not re.fullmatch(r"[\d\s.+×/()−-]+", match[1])
            continue
        assert rounds_to(worked, value_of(match[3]), digits) == (match[2] == "="), line
        signs.append(match[2])
    return signs


@pytest.mark.parametrize("rule", [each for each in built_in() if each != "levenberg-marquardt"])
def test_a_line_says_equals_just_where_it_is_true(rule):
    draw, signs = random.Random(rule), []
    for formula in FORMULAS:
        start = [round(draw.uniform(-3, 3), 2) for _ in "xy"]
        spec = spec_of(rule, f"lr=0.1,search=none,schedule={draw.choice(['constant', 'cosine,period=90'])}")
        run = gdviz.run(formula, start=start, optimizers=spec, steps=80, tol=0, maximize=draw.random() < 0.2).runs[0]
        for digits in (2, 6, 6, 10, 17):
            step = draw.randint(1, min(run.trace.steps, draw.choice([3, 80])))
            signs += (shown := check_lines(gdviz.explain(run, step, digits).splitlines(), digits))
            latex = check_lines(map(from_latex, unbroken(gdviz.explain(run, step, digits, latex=True))), digits)
            assert len(latex) >= min(len(shown), 2)
    assert len(signs) >= 30
    assert set(signs) == {"=", "≈"}


def test_terms_that_cancel_get_the_digits_that_show_why():
    run = gdviz.run("1.5x^2 + 2xy + 3y^2 - 2x + 8y", start=(2 - 2.26e-7, -2), optimizers="gd:lr=0.1", tol=0).runs[0]
    assert "3 × 1.999999774 + 2 × (−2) − 2 = −6.78e−7" in gdviz.explain(run, 1)


@pytest.mark.parametrize("maximize", [False, True])
def test_a_searchs_comparisons_are_true(maximize):
    formula, seen = f"{'-' if maximize else ''}(1000 + x^2 + 7y^2)", set()
    run = gdviz.run(formula, start=(1, 1), optimizers="gd:lr=1,search=armijo", steps=90, tol=0, maximize=maximize)
    tests = {"≤": operator.le, ">": operator.gt, "≥": operator.ge, "<": operator.lt, "≈": lambda a, b: a == b}
    for step in range(1, run.runs[0].trace.steps + 1):
        for left, sign, right in re.findall(r"f = (\S+) (.) ([^\s,]+),", gdviz.explain(run.runs[0], step)):
            assert tests[sign](value_of(left), value_of(right))
            seen.add(sign)
    assert len(seen) == 3


def test_a_direction_under_ascent_says_whose_gradient_it_uses():
    run = gdviz.run("-x^2 - 3y^2", start=(1, 1), optimizers="cg", maximize=True).runs[0]
    text = gdviz.explain(run, 1)
    assert text.index("g and H are those of −f") < text.index("d = −g = (−2, −6)")


@pytest.mark.parametrize("estimator", ["plain", "svrg", "sarah"])
def test_a_batch_adds_up(estimator, tmp_path):
    np.savetxt(path := tmp_path / "t.csv", np.random.default_rng(1).normal(size=(12, 2)), delimiter=",")
    run = gdviz.run(path, optimizers=f"gd:lr=0.1,batch=3,estimator={estimator}", steps=40, tol=0).runs[0]
    claims = []
    for step in range(1, 41):
        text = gdviz.explain(run, step, 3)
        rows = [np.array(value_of(row)) for row in re.findall(r"gradient (\(.*\))\n", text)]
        near, total = re.search(r"Their sum is (≈ )?(\(.*?\))", text).groups()
        claims += [(sum(rows), "≈" if near else "=", total)] if rows else []
        for count, sign, mean in re.findall(r"sum / (\d+) (.) (\(.*\))", text):
            claims.append((np.array(value_of(total)) / int(count), sign, mean))
        for *parts, sign, result in re.findall(r"g = (\(.*\)) − (\(.*\)) \+ (\(.*\)) (.) (\(.*\))", text):
            now, then, base = (np.array(value_of(part)) for part in parts)
            claims.append((now - then + base, sign, result))
    for worked, sign, shown in claims:
        assert all(rounds_to(*pair, 3) for pair in zip(worked, value_of(shown), strict=True)) == (sign == "=")
    assert {sign for _, sign, _ in claims} == {"=", "≈"}


@pytest.mark.parametrize(
    "formula",
    [*FORMULAS, "x^1.1*1e-7", "(0.1x + y)^3.001", "sqrt(2x)/(1 + x^2)", "2^x*3x", "-x^2/(2y)", "tanh(0.3x)^2*1e-7x"],
)
def test_each_side_of_a_derivation_is_the_derivative(formula):
    at, waiting = {"x": MP.mpf("1.3"), "y": MP.mpf("0.7")}, [derive(read_formula(formula), "x")]
    for derivation in waiting:
        waiting += derivation.parts
        subject, *sides = re.split(" [=≈] ", line := str(derivation))
        slope = MP.diff(lambda x, text=subject[5:]: value_of(text, **at | {"x": x}) + 0 * x, at["x"])
        for side in sides:
            assert abs(value_of(side, **at) - slope) <= (1e-10 if "≈" in line else 1e-40) * abs(slope), line
        shown = derivation.shown_value({"x": 1.30004, "y": 0.7}, 4)
        assert rounds_to(value_of(sides[-1], **at), value_of(shown.lstrip("≈ ")), 4) == ("≈" not in shown)


@pytest.mark.parametrize("function", sorted(FUNCTIONS.keys() - {"if"}))
def test_every_function_can_be_redone(function):
    tree = read_formula(f"{function}({', '.join('xy'[: FUNCTIONS[function].arity])}) + pi/e").typed
    at = {"x": 1.3 if function == "acosh" else 0.3, "y": 0.7}
    value = evaluate(tree, at)
    assert is_true(tree, at, value, 8)
    assert not is_true(tree, at, value * (1 + 1e-6), 8)
    for extreme in (0.0, -1.0, 1e300, -np.inf, np.nan):
        assert not is_true(tree, {"x": extreme, "y": extreme}, 0.123, 8)
