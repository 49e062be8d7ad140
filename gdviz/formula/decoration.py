"""What only adorns a formula. It is blanked, not removed, so that positions stay those of the typed text."""

import re

_NUMERIC = "np|numpy|jnp|anp|onp|jax|torch|scipy|special|tf|tensorflow|cupy|pylab"
_OTHERS = "c?[mM]ath|sp|sym|smp|sympy|mp|mpmath|cp|cvx|cvxpy|ca|casadi|autograd|linalg|LA|la|npl|nn|functional|F"
NUMPY_PREFIX = re.compile(rf"(?<![A-Za-z_])(?:{_NUMERIC})\.(?=[A-Za-z])")
# Only the prefix tells these: NumPy's sinc is sin(πx)/(πx), and a bare amax is a·max.
_RESPELLED = {"sinc": r"\nsinc", "amax": "max", "amin": "min"}
_NUMPY_ONLY = re.compile(rf"{NUMPY_PREFIX.pattern}({'|'.join(_RESPELLED)})\b")

_DECORATION = re.compile(
    r"""(\\\\) | \$ | [\u200b\u2061\u2062\ufeff] | \\[][(),;:!\ ] | ~ | (?<!\.)[.,;]\s*(?=(?:\$+|\\[])])?\s*\Z)
    | \\(?:left|right)(?![A-Za-z|]|\\\|)\.? | \\(?:[bB]igg?[lr]?|displaystyle|q?quad|(?:no)?limits)(?![A-Za-z])
    | \\(?:tag|label)\{[^{}]*\} | &(?=\s*=) | \\nonumber | \\(?:mathbf|boldsymbol|bm|vec)(?![A-Za-z]|\s*\{)
    | \\(?:begin|end)\{(?:equation|align|aligned|gather|split)\*?\} | \\text\s*\{\s*(?:if|for|when)\s*\}
    | ,\s*dtype\s*=\s*[\w.]*(?:float(?:64)?|double)\b | \bstd::"""
    rf"| (?<![A-Za-z_])(?:{_NUMERIC}|{_OTHERS})\.(?=[A-Za-z])(?!T\b)",
    re.VERBOSE,
)
_WRAPPER = re.compile(
    r"\\(?:math(?:rm|it|bf|cal|sf|bb)|boldsymbol|bm|vec|operatorname\*?|mbox|text(?:rm|bf)?)\s*\{([^{}]*)\}"
    r"|\{(\s*\\?[A-Za-z]+\s*)\}(?=_)"
)


def undecorated(text: str) -> str:
    """The same length, with blanks for what only adorns."""

    def inside(match: re.Match[str]) -> str:
        return (match[1] or match[2] or "").rjust(len(match[0]) - 1) + " "

    # Wikipedia wraps its formulas in braces, and LaTeX allows a power before its subscript.
    text = re.sub(r"(?s)\A(\s*)\{(?=\\displaystyle)(.*)\}(\s*)\Z", r"\1 \2 \3", text)
    text = re.sub(r"(\^(?:\d|\{[^{}]*\}))(_(?:\d|[ijk](?![A-Za-z])|\{\w+\}))(?!\d)", r"\2\1", text)
    text = _NUMPY_ONLY.sub(lambda match: _RESPELLED[match[1]].rjust(len(match[0])), text)
    return _WRAPPER.sub(inside, _DECORATION.sub(lambda match: match[1] or " " * len(match[0]), text))
