"""The views that show many runs at once."""

from gdviz.figures.maps import basins, sweep

VIEWS = (basins.VIEW, sweep.VIEW)
