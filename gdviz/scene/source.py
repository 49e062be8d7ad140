"""Where a scene's problem comes from. Each kind is a frozen struct that can build its problem."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from gdviz.errors import InputError, unknown
from gdviz.formula.reading import read_formula
from gdviz.notation import read_number
from gdviz.problems.formula import FormulaProblem
from gdviz.problems.problem import Problem

Progress = Callable[[float], None]
"""Told the share done so far. It may raise, to cancel."""


def unwatched(share: float) -> None:
    """The progress of a caller who does not care."""


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a scene."""


class Source(Value, frozen=True, tag_field="kind"):
    race: ClassVar[tuple[str, ...]] = ("gd", "momentum", "rmsprop", "adam")
    """The runs that the window starts with. The command line starts with the first."""
    panes: ClassVar[tuple[str, str, str]] = ("landscape", "surface", "loss")
    steps: ClassVar[int] = 500

    def problem(self, progress: Progress) -> Problem:
        """May be slow. Equal sources give the very same object, so that results can be reused."""
        raise NotImplementedError

    @classmethod
    def built_in(cls) -> Mapping[str, Self]:
        """Examples that need no file, by title."""
        return {}

    @classmethod
    def at(cls, path: Path) -> Self | None:
        """The source for an existing file or folder, if it is of this kind. Reads no more than it must."""
        return None

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """Applies those of the command line's options that are about the problem."""
        for name in options:
            raise InputError(f"The option {name} does not apply to this kind of problem.")
        return self

    def linked_files(self) -> list[Path]:
        """The files that `problem` reads."""
        return []

    def stored(self, folder: Path) -> Self:
        """As a scene file in `folder` should hold it."""
        return self

    def restored(self, folder: Path) -> Self:
        """The inverse of `stored`."""
        return self


class FormulaSource(Source, frozen=True, tag="formula"):
    text: str
    sliders: dict[str, float] = {}

    def problem(self, progress: Progress) -> Problem:
        return _formula_problem(self.text, tuple(self.sliders.items()))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        sliders, values = read_formula(self.text).sliders, dict(self.sliders)
        for name, value in options.get("sliders", {}).items():
            if name not in sliders:
                raise (unknown("slider", name, sliders) if sliders else InputError("This formula has no sliders."))
            values[name] = read_number(str(value), name)
        Source.with_options(self, {name: value for name, value in options.items() if name != "sliders"})
        return replace(self, sliders=values)


@lru_cache(maxsize=8)
def _formula_problem(text: str, sliders: tuple[tuple[str, float], ...]) -> FormulaProblem:
    return FormulaProblem(text, dict(sliders))
