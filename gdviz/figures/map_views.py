"""The views that show many runs at once."""

from gdviz.figures import map_basins, map_sweep

VIEWS = (map_basins.VIEW, map_sweep.VIEW)
