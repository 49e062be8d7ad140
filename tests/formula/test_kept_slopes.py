import subprocess
import sys

import pytest

from gdviz.formula.printing import show
from gdviz.formula.symbolic import KEPT_SLOPES, derived_slope, exact_slope


@pytest.mark.parametrize("function", KEPT_SLOPES)
def test_a_kept_slope_is_the_one_that_sympy_derives(function):
    assert show(exact_slope(function, 0)) == show(derived_slope(function, 0))


def test_a_common_formula_runs_without_importing_sympy():
    code = "import sys, gdviz; gdviz.run('exp(x) - sin(x) + y^2', steps=5); print('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "False"
