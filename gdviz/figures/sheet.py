"""An exported picture: lettered panels, a title and one legend."""

from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import NamedTuple, Protocol

from gdviz.figures.axes import plot_area
from gdviz.figures.legend import CORNERS, Legend, bounds, hidden_by, in_column, in_corner, in_rows, moved, union
from gdviz.figures.marks import Box, Dots, Entry, Figure, Lines, Mark, Page, Text
from gdviz.figures.panels import Panel, panels_of
from gdviz.figures.paper import grid_of
from gdviz.figures.theme import Theme, faded
from gdviz.figures.titles import title_text, wrapped
from gdviz.figures.view import Frame, run_legend
from gdviz.options import FigureOptions

TYPE_SIZE = 11.0
"""The page units that a font size in points stands for."""
_LEGEND_SIZE = 11.5
_LETTER_HEIGHT = 15.0
_EDGE = 3.0
_GUTTER = 14.0
_FINE_LINES = 0.72
_INSIDE = ("inside", *CORNERS)


class Ruler(Protocol):
    """What only the painter can measure."""

    def width(self, text: str, size: float) -> float: ...
    def reach(self, figure: Figure, type_size: float | None) -> Box:
        """The area, with the axes and the colour bar around it."""


class _Plan(NamedTuple):
    boxes: list[Box]
    texts: tuple[Text, ...]
    legend: Legend
    is_legend_inside: bool
    names_runs: bool


@dataclass(frozen=True)
class Sheet:
    view: str
    title: str
    options: FigureOptions
    font_size: float | None
    """With one, all words have that size, and no room goes to waste."""
    ruler: Ruler

    def page(self, frame: Frame, counter: str = "") -> Page:
        """`frame.box` is the whole page. The layout is that of the last step, so an animation holds still."""
        frame = replace(
            frame, colour_bar=self.options.colour_bar is not False, on_paper=0 < (self.font_size or 0) <= 11
        )
        panels = panels_of(frame.result, self.view, self.options)
        key = self, frame.box, frame.theme, frame.result.traces, repr((frame.scene.runs, frame.scene.display.choices))
        plan = frame.once("plan", key, lambda: self._plan(panels, replace(frame, step=frame.result.last_step)))
        frame = replace(frame, names_runs=plan.names_runs)
        figures = [each for panel, box in zip(panels, plan.boxes, strict=True) for each in panel.build(frame, box)]
        if frame.on_paper:
            figures = [replace(each, marks=tuple(map(_finer, each.marks))) for each in figures]
        backing = bounds(plan.legend) if plan.is_legend_inside else None
        texts = (
            (*plan.texts, _counter(counter, figures[0].area, backing, frame, self.type_size or 14))
            if counter
            else plan.texts
        )
        return Page(frame.box[2:], tuple(figures), plan.legend, texts, backing, self.type_size)

    @property
    def type_size(self) -> float | None:
        return TYPE_SIZE if self.font_size else None

    def _width(self, text: str) -> float:
        return self.ruler.width(text, self.type_size or _LEGEND_SIZE)

    def _plan(self, panels: list[Panel], frame: Frame) -> _Plan:
        is_tight, place = bool(self.font_size) or len(panels) > 1, self.options.legend or "auto"
        texts, box = self.titled(frame.theme, frame.box.inset(*[_EDGE if self.font_size else 6] * 4))
        first_cells = _cells(box, len(panels))
        placed = list(zip(panels, first_cells, strict=True))
        for panel, cell in placed:
            panel.check_limits(frame, cell)
        frame = replace(frame, names_runs=place in ("auto", "none"))
        drafts = [panel.build(frame, cell) for panel, cell in placed if is_tight or place in _INSIDE]
        # In print a run is named once: beside its line if every plot has room for that, and else in a legend.
        if place == "auto" and self.font_size and not _names_all(drafts, frame):
            frame = replace(frame, names_runs=False)
            drafts = [panel.build(frame, cell) for panel, cell in placed]
        entries = list(
            dict.fromkeys(entry for panel, cell in placed for entry in panel.view.legend(panel.frame(frame, cell)))
        )
        if place == "auto" and self.font_size:
            entries = [entry for entry in entries if not (frame.names_runs and entry in run_legend(frame))]
            place = "inside" if self._has_free_corner(entries, drafts) else "top"
        elif place == "auto":
            entries = _with_settings(entries, frame)
        legend, box = self._beside(entries, place, box)
        cells = _cells(box, len(panels))
        if len(panels) > 1:
            letters = (
                Text(cell[:2], f"({letter})", frame.theme.ink, (0, 0), size=self.type_size or 13, face="bold")
                for letter, cell in zip(ascii_lowercase, cells, strict=False)
            )
            texts, cells = [*texts, *letters], [cell.inset(top=_LETTER_HEIGHT) for cell in cells]
        boxes = self._tightened(cells, drafts, first_cells) if is_tight else cells
        if entries and place in _INSIDE:
            # A plot against the step usually has the emptiest corners.
            index = next((index for index, each in enumerate(drafts) if each[0].grid_lines), 0)
            legend = self._inside(entries, panels[index].build(frame, boxes[index])[0], place)[1]
        return _Plan(boxes, tuple(texts), legend, bool(legend) and place in _INSIDE, frame.names_runs)

    def titled(self, theme: Theme, box: Box) -> tuple[list[Text], Box]:
        """The title's lines, and the room that they leave."""
        size, texts = 1.125 * TYPE_SIZE if self.font_size else 16.0, []
        for line in wrapped(title_text(self.title), box.width, lambda text: self.ruler.width(text, size)):
            fitting = size * min(1, box.width / max(1, self.ruler.width(line, size)))
            height = size * (2.0 if r"\frac" in line else 1.5)
            texts.append(Text((box.left + box.width / 2, box.top + height / 2), line, theme.ink, size=fitting))
            box = box.inset(top=height)
        return texts, box.inset(top=3 if texts else 0)

    def _has_free_corner(self, entries: list[Entry], drafts: list[list[Figure]]) -> bool:
        if not (entries and len(drafts) == 1 and drafts[0][0].grid_lines):
            return False
        hidden, legend = self._inside(entries, drafts[0][0], "inside")
        return not hidden and [entry for _, entry in legend] == entries

    def _inside(self, entries: list[Entry], figure: Figure, place: str) -> tuple[int, Legend]:
        colours = {entry.colour[-6:] for entry in entries}
        legends = [in_corner(entries, figure.area, each, self._width) for each in CORNERS if place in (each, "inside")]
        return min(((hidden_by(each, figure, colours), each) for each in legends), key=lambda pair: pair[0])

    def _beside(self, entries: list[Entry], place: str, box: Box) -> tuple[Legend, Box]:
        """The legend, and the room that it leaves."""
        if not entries or place not in ("auto", "top", "bottom", "right"):
            return (), box
        if place == "right":
            size = bounds(legend := in_column(entries, box, self._width, 0.45 * box.width))
            middle = box.top + max(0, (box.height - 30 - size.height) / 2)
            return moved(legend, box.right - size.width, middle), box.inset(right=size.width + 8)
        height = bounds(legend := in_rows(entries, box, self._width)).height
        if place == "bottom":
            return moved(legend, 0, box.height - height), box.inset(bottom=height + 3)
        return legend, box.inset(top=height + 2)

    def _tightened(self, cells: list[Box], drafts: list[list[Figure]], drafted_in: list[Box]) -> list[Box]:
        """Boxes in which the plots keep just the margins that their words need, and line up with each other."""
        keyed = {index for index, draft in enumerate(drafts) if not all(each.axes for each in draft)}
        drafts = [[each for each in draft if each.axes] for draft in drafts]
        needs = {
            index: _margins(
                union([self.ruler.reach(each, self.type_size) for each in draft]), union([each.area for each in draft])
            )
            for index, draft in enumerate(drafts)
            if draft
        }
        boxes = list(cells)
        for index, own in needs.items():
            cell = cells[index]
            row = [need for other, need in needs.items() if cells[other].top == cell.top]
            column = [need for other, need in needs.items() if cells[other].left == cell.left]
            # A tick may come to lie at the very end of its axis, with half of its number beyond.
            left, right = (
                max(need[0] for need in column),
                own[2] + 1 if drafts[index][0].ticks_inside or drafts[index][0].gutter else max(own[2], 9),
            )
            top, bottom = max(5, *(need[1] for need in row)), max(need[3] for need in row)
            # More room than a plot's usual margins is that of a plot that keeps its shape.
            has_bar = any(each.colour_bar for each in drafts[index])
            most = _margins(cell, plot_area(cell, has_bar))
            usual = map(
                min, _margins(drafted_in[index], union([each.area for each in drafts[index]])), (most[0], 20, *most[2:])
            )
            insets = [need - given for need, given in zip((left, top, right, bottom), usual, strict=True)]
            if index in keyed:
                # The key stands at the right edge or the foot already, and a reshaped map may get longer ticks.
                insets = [insets[0] + 7, insets[1], 0, 0]
            boxes[index] = cell.inset(*insets)
        return boxes


def _names_all(drafts: list[list[Figure]], frame: Frame) -> bool:
    if frame.theme.patterned and not all(draft[0].gutter for draft in drafts):
        # Without colour, a name does not tell which of the lines that meet beside it is meant.
        return False
    written = ({mark.text for each in draft for mark in each.marks if isinstance(mark, Text)} for draft in drafts)
    return all({run.name for run in frame.result.shown} <= each for each in written)


def _with_settings(entries: list[Entry], frame: Frame) -> list[Entry]:
    """Beside a name that says only the method."""
    runs = dict(zip(run_legend(frame), frame.result.shown, strict=True))
    plain = {entry: run for entry, run in runs.items() if run.name == run.title and not run.run.name}
    return [
        each._replace(text=f"{each.text}  {plain[each].summary}".strip()) if each in plain else each for each in entries
    ]


def _cells(box: Box, count: int) -> list[Box]:
    columns, rows = grid_of(count, box.width / box.height)
    width, height = (box.width + _GUTTER) / columns, (box.height + _GUTTER / 2) / rows
    cells = (
        Box(box.left + index % columns * width, box.top + index // columns * height, width, height)
        for index in range(count)
    )
    return [cell.inset(right=_GUTTER, bottom=_GUTTER / 2) for cell in cells]


def _margins(outer: Box, inner: Box) -> tuple[float, float, float, float]:
    return inner.left - outer.left, inner.top - outer.top, outer.right - inner.right, outer.bottom - inner.bottom


def _finer(mark: Mark) -> Mark:
    """Lines that suit a screen are heavy beside small print."""
    if isinstance(mark, Lines) and mark.width > 1:
        return replace(mark, width=max(1.0, _FINE_LINES * mark.width))
    return replace(mark, size=_FINE_LINES * mark.size) if isinstance(mark, Dots) else mark


def _counter(text: str, area: Box, legend: Box | None, frame: Frame, size: float) -> Text:
    is_taken = legend is not None and legend.contains((area.right - 12, area.top + 12))
    at, anchor = (area.left + 9 if is_taken else area.right - 9, area.top + 6), (0 if is_taken else 1, 0)
    return Text(at, text, frame.theme.ink, anchor, size=size, backing=faded(frame.theme.paper, 0.85))
