"""The optimizers that come with gdviz: the rule files, and whatever the package of solvers holds."""

import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files

from gdviz.errors import unknown
from gdviz.formula.tree import FormulaError
from gdviz.optim import solvers
from gdviz.optim.optimizer import Family, Optimizer
from gdviz.optim.rules import Rule, built_in_rule, read_rule

_RULE_FAMILIES = {
    Family.GRADIENT: ("gd", "normalized", "polyak", "barzilai-borwein", "sam", "coordinate"),
    Family.MOMENTUM: ("momentum", "nesterov", "qhm", "lion"),
    Family.ADAPTIVE: (
        *("adagrad", "rmsprop", "adadelta", "adam", "adamw", "amsgrad", "adamax", "nadam", "radam", "qhadam"),
    ),
}
RULES = {name: family for family, names in _RULE_FAMILIES.items() for name in names}


@cache
def _solvers() -> dict[str, Optimizer]:
    modules = (import_module(f"{solvers.__name__}.{each.name}") for each in pkgutil.iter_modules(solvers.__path__))
    found = [module.OPTIMIZER for module in modules if hasattr(module, "OPTIMIZER")]
    return {each.name: each for each in sorted(found, key=lambda each: each.rank)}


def built_in() -> tuple[str, ...]:
    """Family by family."""
    families = RULES | {name: each.family for name, each in _solvers().items()}
    return tuple(sorted(families, key=lambda name: list(Family).index(families[name])))


def find_optimizer(name: str, own: Mapping[str, str]) -> Optimizer:
    """`own` holds the texts of the user's rules, by name."""
    if name in own:
        return own_rule(own[name], name)
    key = {"sgd": "gd"}.get(name.lower(), name.lower())
    if key not in RULES and key not in _solvers():
        raise unknown("optimizer", name, [*built_in(), *own])
    return _rule_file(key) if key in RULES else _solvers()[key]


@cache
def _rule_file(name: str) -> Rule:
    text = (files("gdviz.resources") / "rules" / f"{name}.rule").read_text(encoding="utf-8")
    return replace(built_in_rule(text, name), family=RULES[name])


@lru_cache(maxsize=64)
def own_rule(text: str, name: str) -> Rule:
    """A copy of a direction method keeps its direction, which its text names."""
    rule = read_rule(text, name)
    if not rule.direction_name:
        return rule
    directed = {key: each for key, each in _solvers().items() if isinstance(each, Rule)}
    if (original := directed.get(rule.direction_name)) is None:
        raise FormulaError(str(unknown("direction", rule.direction_name, directed)), (0, len(text)))
    return replace(rule, direction=original.direction, search=original.search, needs=original.needs)
