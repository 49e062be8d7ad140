"""The views that only a table has."""

from gdviz.figures import table_bounds, table_fit
from gdviz.figures.view import View

VIEWS: tuple[View, ...] = (table_fit.VIEW, table_bounds.VIEW)
