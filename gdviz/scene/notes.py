"""A note on a plot, fixed to that plot's coordinates."""

from typing import Annotated, Literal

from msgspec import Meta

from gdviz.scene.source import Value

MAX_NOTES = 100
MAX_NOTE_LENGTH = 500

_Coordinate = Annotated[float, Meta(ge=-1e300, le=1e300)]
Place = tuple[_Coordinate, _Coordinate]
"""Across and up, as the axes read: a step and a loss, say, and never a logarithm."""
NoteKind = Literal["text", "arrow", "point", "curve"]
_Text = Annotated[str, Meta(max_length=MAX_NOTE_LENGTH)]


class Note(Value, frozen=True, omit_defaults=True):
    kind: NoteKind
    at: Place | None = None
    """The middle of a text, an arrow's tail or a point. A curve's label is as near to it as the curve comes."""
    text: _Text = ""
    """With mathematics between $ signs. An arrow, a point and a curve may have one too."""
    to: Place | None = None
    """An arrow's head."""
    formula: _Text = ""
    """A curve's: an expression in the axis across, or an equation in both axes."""
    view: Annotated[str, Meta(max_length=100)] = "landscape"
    axes: Annotated[str, Meta(max_length=1000)] = ""
    """What the plot's axes showed. The note hides while they show something else, unless this is empty."""

    def __post_init__(self) -> None:
        needs = {"text": ("at", "text"), "arrow": ("at", "to"), "point": ("at",), "curve": ("formula",)}[self.kind]
        if missing := [name for name in needs if not getattr(self, name)]:
            raise ValueError(f"A note of the kind {self.kind} needs `{missing[0]}`")
