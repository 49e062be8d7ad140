"""Slides in order, with one of them in view, and the edits that change the list."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gdviz.scene.scene import Scene, Slides, with_display
from gdviz.scene.storage import check_count


def substance(scene: Scene) -> Scene:
    """Without what merely follows the user's eye, which is neither undone nor a reason to save."""
    return with_display(replace(scene, step=None), focus=0, tab="", phase=None)


def seen_as(scene: Scene, other: Scene) -> Scene:
    """With what `substance` leaves out taken from the other."""
    shown = other.display
    return with_display(replace(scene, step=other.step), focus=shown.focus, tab=shown.tab, phase=shown.phase)


@dataclass(frozen=True)
class Deck:
    slides: Slides
    index: int = 0

    @staticmethod
    def of(given: "Scene | Sequence[Scene] | Deck") -> "Deck":
        return given if isinstance(given, Deck) else Deck((given,) if isinstance(given, Scene) else tuple(given))

    @property
    def scene(self) -> Scene:
        return self.slides[self.index]

    @property
    def substance(self) -> Slides:
        return tuple(map(substance, self.slides))

    def at(self, index: int) -> "Deck":
        return Deck(self.slides, max(0, min(index, len(self.slides) - 1)))

    def with_scene(self, scene: Scene) -> "Deck":
        return Deck((*self.slides[: self.index], scene, *self.slides[self.index + 1 :]), self.index)

    def inserted(self, *scenes: Scene) -> "Deck":
        """After the slide in view."""
        check_count(len(self.slides) + len(scenes))
        return Deck((*self.slides[: self.index + 1], *scenes, *self.slides[self.index + 1 :]), self.index + 1)

    def removed(self) -> "Deck":
        others = self.slides[: self.index] + self.slides[self.index + 1 :]
        return Deck(others).at(self.index) if others else self

    def moved(self, place: int) -> "Deck":
        slides, place = list(self.slides), self.at(place).index
        slides.insert(place, slides.pop(self.index))
        return Deck(tuple(slides), place)

    def filled_in(self, open_scene: Scene, filled: Scene) -> "Deck":
        """Wherever that scene stands, gdviz's choices for it, which are nobody's edit."""
        wanted = substance(open_scene)
        return Deck(tuple(seen_as(filled, s) if substance(s) == wanted else s for s in self.slides), self.index)


def is_question(scene: Scene) -> bool:
    """It asks something about runs that have yet to take a step."""
    return not scene.steps and "?" in scene.caption


def unwritten(scene: Scene) -> Scene:
    """The same problem and runs, for a new slide."""
    return replace(scene, title="", caption="", notes=(), pauses=(), step=None)
