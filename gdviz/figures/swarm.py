from gdviz.figures.layer import Overlay

OVERLAYS: tuple[Overlay, ...] = ()
