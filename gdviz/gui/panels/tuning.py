from gdviz.gui.panels.panel import Panel


class TunePanel(Panel):
    def refresh(self) -> None:
        pass

    def tune(self) -> None:
        pass
