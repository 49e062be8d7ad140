"""The views that only a table has."""

from gdviz.figures.tables import bounds, fit
from gdviz.figures.view import View

VIEWS: tuple[View, ...] = (fit.VIEW, bounds.VIEW)
