from gdviz.figures.view import View

VIEWS: tuple[View, ...] = ()
