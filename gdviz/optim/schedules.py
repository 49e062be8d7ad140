"""Learning-rate schedules: more equations, which set lr_t before the rule's own run."""

import re
from functools import lru_cache

import numpy as np

from gdviz.errors import InputError, unknown
from gdviz.formula.compiling import Function
from gdviz.formula.tree import FormulaError, names
from gdviz.notation import rounded
from gdviz.optim.rules import Rule, read_rule
from gdviz.problems.settings import Setting

SCHEDULED_RATE = "lr_t"

# t is 1 on the first step, where PyTorch's schedulers count from 0.
_SCHEDULES = {
    "step": """gamma = 0.5 in (0, inf)  # Factor at each drop
        step_size = 50 in [1, inf)  # Steps between drops
        lr_t = lr*gamma^floor((t - 1)/step_size)""",
    "exponential": """gamma = 0.99 in (0, inf)  # Factor at each step
        lr_t = lr*gamma^(t - 1)""",
    "inverse-time": """decay = 0.1 in [0, inf)  # Pace of the decay
        lr_t = lr/(1 + decay*(t - 1))""",
    "inverse-sqrt": "lr_t = lr/sqrt(t)",
    "cosine": """period = 500 in [1, inf)  # Steps until the rate reaches 0
        lr_t = lr*(1 + cos(pi*min(t - 1, period)/period))/2""",
    "warm-up": """warmup = 20 in [1, inf)  # Steps until the full rate
        lr_t = lr*min(1, t/warmup)""",
}

SCHEDULE = Setting(
    "schedule",
    "constant",
    "How the rate changes with the step t: a named schedule, or a formula in t such as 1/t",
    words=("constant", *_SCHEDULES),
    numeric=False,
    free_text=True,
)


def find_schedule(text: str) -> Rule | None:
    if text == "constant":
        return None
    if text in _SCHEDULES:
        return read_rule(_SCHEDULES[text], text, SCHEDULED_RATE)
    if re.fullmatch(r"[A-Za-z]{3,}(-[A-Za-z]{2,})?", text):
        raise unknown("schedule", text, [*SCHEDULE.words, "a formula in t"])
    if re.search("[\n#]", text):
        raise InputError("A schedule is one formula in t, on one line.")
    try:
        rule = read_rule(f"lr_t = {text}", text, SCHEDULED_RATE)
        used = set(names(rule.equations[-1].typed))
        if not used <= {"t", "lr"}:
            raise InputError(f"The schedule {text} may use only t and lr.")
        return rule if "lr" in used else read_rule(f"lr_t = lr*({text})", text, SCHEDULED_RATE)
    except FormulaError as error:
        raise InputError(f"In the schedule {text}: {error.reason}") from None


@lru_cache(maxsize=32)
def check_rates(schedule: Rule, rate: float, steps: int) -> None:
    """A typed schedule must give a usable rate at every step."""
    with np.errstate(all="ignore"):
        rates = Function(["t", "lr"], schedule.equations[0].computed).for_arrays()(np.arange(1.0, steps + 1), rate)
    rates = np.broadcast_to(rates, steps)
    for index in np.flatnonzero(~((rates >= 0) & (rates < np.inf)))[:1]:
        fault = f"the rate {rounded(rates[index])} at step t = {index + 1:,}"
        raise InputError(f"The schedule {schedule.name} gives {fault}. A rate must be finite and not negative.")


def is_factor(text: str) -> bool:
    """Whether the schedule is a typed formula without lr, which then multiplies lr."""
    return text not in SCHEDULE.words and not re.search("lr|eta|η", text)
