"""A view in a pane of the window, under its legend. `sheet.py` lays out an exported picture."""

from gdviz.figures.legend import bounds, in_rows
from gdviz.figures.marks import Box, Figure, Page
from gdviz.figures.view import Frame, View


def compose(view: View, frame: Frame, legend: bool = True) -> Page:
    """`frame.box` is the whole page."""
    box = frame.box
    if entries := in_rows(view.legend(frame), box.inset(10, 4, 10)) if legend else ():
        box = box.inset(top=bounds(entries).bottom - box.top)
    return Page(frame.box[2:], tuple(view.build(frame.within(box))), entries)


def message_page(text: str, box: Box) -> Page:
    """In place of a view that cannot be drawn."""
    area = box.inset(20, 0.4 * box.height, 20, 0)
    return Page(box[2:], (Figure(area, ((0, 1), (0, 1)), notes=(text,), notes_on_top=True),))
