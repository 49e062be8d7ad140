"""Where a scene's problem comes from. Each kind is a frozen struct that can build its problem."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from gdviz.errors import InputError
from gdviz.files import Progress as Progress
from gdviz.files import unwatched as unwatched
from gdviz.formula.reading import read_formula
from gdviz.problems.constraints.problem import formula_problem
from gdviz.problems.formula import FormulaProblem
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting, Values, check_fields, checked_values, settings_of


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a scene."""


class Source(Value, frozen=True, tag_field="kind"):
    race: ClassVar[tuple[str, ...]] = ("gd", "momentum", "rmsprop", "adam")
    """The runs that the window starts with. The command line starts with the first."""
    panes: ClassVar[tuple[str, str, str]] = ("landscape", "surface", "loss")
    steps: ClassVar[int] = 500

    def __post_init__(self) -> None:
        check_fields(self)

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

    def settings(self) -> Sequence[Setting]:
        """What its panel and --slider can change."""
        return [each for each in settings_of(type(self)) if each.applies(self.values())]

    def values(self) -> Values:
        return asdict(self)

    def with_settings(self, given: Values) -> Self:
        noun = f"setting of this {self.__struct_config__.tag}"
        return replace(self, **checked_values(self.settings(), given, noun))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """Applies those of the command line's options that are about the problem."""
        for name in options.keys() - {"sliders"}:
            raise inapplicable(name)
        return self.with_settings(options["sliders"]) if options else self

    def linked_files(self) -> list[Path]:
        """The files that `problem` reads."""
        return []

    def stored(self, folder: Path) -> Self:
        """As a scene file in `folder` should hold it."""
        return self

    def restored(self, folder: Path) -> Self:
        """The inverse of `stored`."""
        return self


def inapplicable(option: str) -> InputError:
    return InputError(f"The option {option} does not apply to this kind of problem.")


class FormulaSource(Source, frozen=True, tag="formula"):
    text: str
    sliders: dict[str, float] = {}

    def problem(self, progress: Progress) -> Problem:
        return _formula_problem(self.text, tuple(self.sliders.items()))

    def settings(self) -> Sequence[Setting]:
        about = "A name in the formula that is not a variable"
        return [Setting(name, 1.0, about) for name in read_formula(self.text).sliders]

    def values(self) -> Values:
        return self.sliders

    def with_settings(self, given: Values) -> Self:
        if given and not self.settings():
            raise InputError("This formula has no sliders.")
        return replace(self, sliders=self.sliders | checked_values(self.settings(), given, "slider"))


@lru_cache(maxsize=8)
def _formula_problem(text: str, sliders: tuple[tuple[str, float], ...]) -> FormulaProblem:
    return formula_problem(text, dict(sliders))
