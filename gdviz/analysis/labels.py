"""What a label or a column's heading in a person's work stands for."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from gdviz.notation import GREEK

STEP_WORD = r"(?:steps?|iter(?:ations?)?|it|epochs?|no\.?|[tkni#])"

_GREEK_NAME = re.compile(rf"(?:var)?({'|'.join(GREEK)})(?![A-Za-z])")
_INDEX = r"(?:[(\[]?(\d{1,9})[)\]]?|[(\[]?[tkni](?:\+1)?[)\]]?|new|next|)"
_WORDS = re.compile("current|old|new|next|updated|value(?:of)?", re.IGNORECASE)
_NEXT = re.compile(r"\+1|new|next|updated", re.IGNORECASE)
_ARGUMENTS = r"(?:\(.*\))?"
_OBJECTIVE = r"(?:[fj]|(?-i:[LEC])|loss|cost|mse|objective)"
_GRADIENT = rf"(?:∇{_OBJECTIVE}?|grad(?:ient)?{_OBJECTIVE}?|g|{_OBJECTIVE}'|slope|derivative)"
_SETTING = r"run|lr|η|α|γ|β\d?|ε|(?:learning)?rate|stepsize"


class Meaning(NamedTuple):
    kind: Literal["step", "point", "next", "value", "gradient", "setting", "unknown"]
    coordinates: tuple[int, ...] = ()
    """Those of the point or the gradient that the numbers are, in the order written. Empty for a whole vector."""
    step: int | None = None
    """From an index, as in θ₃."""


def bare(label: str) -> str:
    r"""`\theta_{1}`, `theta1` and `θ₁` are all θ1."""
    label = re.sub(r"\\(?:math\w+|text\w*|boldsymbol|vec)", "", unicodedata.normalize("NFKC", label))
    label = re.sub(r"\\d?frac\{(.*?)\}\{(?=\\partial|d)", r"\1/{", label)
    label = label.replace(r"\partial", "∂").replace(r"\nabla", "∇").replace("′", "'").replace("’", "'")
    return re.sub(r"""[\s\\_{}^*"`]""", "", _GREEK_NAME.sub(lambda match: GREEK[match[1]], label))


def _variable(label: str, variables: tuple[str, ...]) -> tuple[int, int | None] | None:
    """Which variable, and at which step. The longest name wins, so that x12 is not x1 at step 2."""
    for flags in (re.NOFLAG, re.IGNORECASE):
        for name in sorted(variables, key=len, reverse=True):
            if match := re.fullmatch(re.escape(bare(name)) + _INDEX, label, flags):
                return variables.index(name), int(match[1]) if match[1] else None
    return None


@lru_cache(maxsize=1024)
def meaning(label: str, variables: tuple[str, ...]) -> Meaning:
    label, every = bare(label), tuple(range(len(variables)))

    def matches(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, label, re.IGNORECASE)

    if found := _variable(label, variables) or _variable(_WORDS.sub("", label), variables):
        return Meaning("point", found[:1], found[1])
    if matches(r"[(\[].*,.*[)\]]"):
        parts = [meaning(part, variables) for part in label[1:-1].split(",")]
        if {part.kind for part in parts} in ({"point"}, {"gradient"}):
            coordinates = tuple(index for part in parts for index in part.coordinates)
            if tuple(sorted(coordinates)) == every:
                return Meaning(parts[0].kind, coordinates, parts[0].step)
        return Meaning("point")
    if matches(rf"{STEP_WORD}(?:\(?(?:{STEP_WORD}|number)\)?)?"):
        return Meaning("step")
    if matches(r"|start|initial\w*|point|iterate|position|param\w*|weights"):
        return Meaning("point")
    for pattern in (rf"[d∂]\w*/[d∂](.+?){_ARGUMENTS}", rf"(?:{_GRADIENT}|∂|f)\(?(.+?)\)?{_ARGUMENTS}", r"(.+?)\.?grad"):
        is_call = matches(rf"(?:f|{_GRADIENT})\(.*")
        if not is_call and (match := matches(pattern)) and (found := _variable(match[1], variables)):
            return Meaning("gradient", found[:1])
    if matches(_GRADIENT + _INDEX + _ARGUMENTS):
        return Meaning("gradient")
    if matches(rf"{_OBJECTIVE}(?:value)?{_INDEX}{_ARGUMENTS}|functionvalue"):
        return Meaning("value")
    if (match := matches(r"[a-z]\((.*)\)")) and match[1].split(",") == list(map(bare, variables)):
        return Meaning("value")
    if matches(_SETTING):
        return Meaning("setting")
    return Meaning("unknown", step=index_of(label))


def stem_of(label: str) -> str:
    return re.sub(r"[(\[]?\d+[)\]]?$", "", bare(label))


def index_of(label: str) -> int | None:
    return int(index[1]) if (index := re.search(r"(\d{1,9})[)\]]?$", bare(label))) else None


@lru_cache(maxsize=1024)
def meanings(labels: tuple[str, ...], variables: tuple[str, ...]) -> tuple[Meaning, ...]:
    """Of the labels in one line. A family such as x1, x2 or g1, g2 numbers the coordinates, not the steps.

    x_{k+1} beside x_k is the next iterate.
    """
    found = [meaning(label, variables) for label in labels]
    families: dict[str, list[tuple[int, int]]] = {}
    for place, label in enumerate(labels):
        if match := re.fullmatch(r"(\D+?)[(\[]?(\d{1,3})[)\]]?", bare(label)):
            families.setdefault(match[1], []).append((int(match[2]), place))
    for family in families.values():
        members = [found[place] for _, place in family]
        is_named = len({each.coordinates for each in members if each.coordinates}) == len(variables)
        kind = members[0].kind
        is_spare = kind == "unknown" and any(each.kind == "point" for each in found if each not in members)
        if (
            len(family) == len(variables) > 1
            and not is_named
            and not is_spare
            and kind in ("point", "gradient", "unknown")
        ):
            for index, (_, place) in enumerate(sorted(family)):
                found[place] = Meaning("gradient" if kind == "gradient" else "point", (index,))
    for place, label in enumerate(labels):
        if found[place].kind == "point" and found.count(found[place]) > 1 and _NEXT.search(label):
            found[place] = found[place]._replace(kind="next")
    return tuple(found)


def may_be_checked(label: str, variables: tuple[str, ...]) -> bool:
    """Such as y or dw, which some write for f or a partial derivative, and some for other things."""
    label = bare(label)
    return label.lower() in ("y", "z", "value", "error") or (label[:1] == "d" and bool(_variable(label[1:], variables)))
