"""Facts about a problem and its runs: planes, grids, critical points, bounds and maps."""
