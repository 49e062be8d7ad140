"""Reads `--model`: `linear:l2=0.1,degree=2`, `logistic`, or a formula such as `a*exp(b*x)`."""

import re

from gdviz.errors import InputError, suggestion, unknown
from gdviz.formula.reading import check_length
from gdviz.optim.method import parse_spec
from gdviz.problems.regression.model import KINDS, SETTINGS, Model
from gdviz.problems.settings import Values


def read_model(spec: str) -> Model:
    check_length(spec)
    text, *settings = re.split(r":(?=\s*\w+\s*=[^=]*(?:$|,))", spec.strip().removesuffix(":"), maxsplit=1)
    text = re.sub(r"(?i)^curve\s*:", "", text).strip()
    if re.match(r"(?i)(linear|logistic)\s*:", text):
        # What follows the colon is no setting, and this says why.
        parse_spec(text)
    if text.lower() in ("", "curve"):
        raise InputError("A curve's model is its formula, such as a*exp(b*x).")
    if text.lower() not in KINDS and re.fullmatch(r"[A-Za-z -]{4,}", text) and not re.search(r"\bx\b", text):
        raise unknown("model", text, ["linear", "logistic", "a formula such as a*exp(b*x)"])
    model = Model(text.lower()) if text.lower() in KINDS else Model("curve", text)
    return with_settings(model, parse_spec(f"{model.kind}:{''.join(settings)}")[1])


def with_settings(model: Model, given: Values) -> Model:
    table = {each.name: each for each in SETTINGS[model.kind]}
    for name in given.keys() - table.keys():
        raise InputError(
            f"The {model.kind} model has no setting '{name}'.{suggestion(name, table)} It has: {', '.join(table)}."
        )
    values = model.values | {name: table[name].check(value) for name, value in given.items()}
    degree, factor = int(values.get("degree", 1)), str(values.get("factor", Model.factor))
    return Model(model.kind, model.formula, degree, float(values["l2"]), factor)
