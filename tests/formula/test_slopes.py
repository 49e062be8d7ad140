import subprocess
import sys

import pytest
import sympy

from gdviz.formula.functions import FUNCTIONS, SMOOTH_SLOPES


@pytest.mark.parametrize("name", [name for name, each in FUNCTIONS.items() if not each.slopes and name != "if"])
def test_a_smooth_function_has_sympys_derivatives(name):
    arguments = sympy.symbols("u v")[: FUNCTIONS[name].arity]
    expected = [getattr(sympy, name)(*arguments).diff(each) for each in arguments]
    assert [sympy.sympify(text) for text in SMOOTH_SLOPES[name]] == expected


def test_a_common_formula_runs_without_importing_sympy():
    code = "import sys, gdviz; gdviz.run('exp(x) - sin(x) + y^2', steps=5); print('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "False"
