"""A solver's notes as LaTeX: sentences with their mathematics, and displayed vectors and matrices."""

import re

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.latex import latex_prose
from gdviz.formula.printing import show_number

_MOST_ROWS = 8
LETTERS_A_LINE = 52


def latex_sentence(text: str) -> str:
    return " ".join(f"${latex}$" if is_math else latex for latex, is_math in latex_prose(text))


def latex_note(formula: str, value: Floats, digits: int) -> str:
    """The words that lead up to the formula stay in the paragraph."""
    *lead, (last, is_math) = latex_prose(formula)
    if not is_math or (lead and value.size == 1):
        return f"{latex_sentence(formula)} $= {_array(value, digits)}$"
    words = " ".join(f"${latex}$" if is_math else latex for latex, is_math in lead)
    return f"{words}\n\\[ {last.strip()} = {_array(value, digits)} \\]".lstrip()


def _array(value: Floats, digits: int) -> str:
    if value.size == 1:
        return show_number(float(value.item()), "latex", digits)
    table = value.reshape(len(value), -1)
    columns = max(2, LETTERS_A_LINE // (digits + 7))
    rows = [[show_number(x, "latex", digits) for x in row] for row in np.asarray(table[:_MOST_ROWS, :columns]).tolist()]
    if len(table) > _MOST_ROWS:
        rows.append([r"\vdots"] * len(rows[0]))
    more = r" & \cdots" if table.shape[1] > columns else ""
    return r"\begin{pmatrix} " + r" \\ ".join(" & ".join(row) + more for row in rows) + r" \end{pmatrix}"


def printed_length(latex: str) -> int:
    return len(re.sub(r"\\[a-z]+|[{}\s^_\\]", "", latex.replace(r"\times", "x")))


def broken_sum(latex: str) -> list[str]:
    """In rows that fit the page, parted before a plus or a minus that stands outside all brackets."""
    terms, depth = [""], 0
    for piece in re.split(r"( [+-] |\\begin|\\end|\\left|\\right|[{}()])", latex):
        depth += (piece in ("{", "(", r"\begin", r"\left")) - (piece in ("}", ")", r"\end", r"\right"))
        if piece in (" + ", " - ") and not depth:
            terms.append("")
        terms[-1] += piece
    rows = terms[:1]
    for term in terms[1:]:
        if printed_length(rows[-1] + term) > LETTERS_A_LINE - 8:
            rows.append(r"\quad{}")
        rows[-1] += term
    return rows
