"""The settings of a graph and of its network."""

from collections.abc import Hashable
from pathlib import Path

from msgspec.structs import asdict, replace

from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Combo, Fold, column, label, row
from gdviz.notation import counted, listed
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.settings import Setting, Value
from gdviz.scene.edits import with_source
from gdviz.scene.graph_source import GRAPH_SETTINGS, GraphSource

_USUAL = ("nodes", "mixing")
_FEATURES = Setting(
    "features",
    "normalised",
    "Whether each node's features are scaled to sum to 1",
    ("normalised", "raw"),
    numeric=False,
)


def _title(name: str) -> str:
    return {"weight_decay": "decay"}.get(name, name.replace("_", " "))


class GraphPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.choice = Combo("Graph", self._choose, "A built-in graph. For your own, use File, Open a graph's folder")
        self.summary = label(tone="muted", wrap=True)
        self.main, self.more = Form(self._change, _title), Form(self._change, _title)
        self.fold = Fold("Graph and network", self.more)
        self.setLayout(column(top := row(label("Graph", "heading"), self.choice), self.summary, self.main, self.fold))
        top.setStretch(1, 1)

    @property
    def _source(self) -> GraphSource | None:
        source = self.document.scene.source
        return source if isinstance(source, GraphSource) else None

    def _propose(self, source: GraphSource, gesture: Hashable) -> None:
        if source != self._source:
            self.document.edit(with_source(self.document.scene, source), gesture)

    def _choose(self, graph: str) -> None:
        if (source := self._source) and graph != source.graph:
            self._propose(replace(source, graph=graph, folder="", checksum=""), None)

    def _change(self, name: str, value: Value, gesture: Hashable) -> None:
        if source := self._source:
            options = {"standardize": value != "raw"} if name == _FEATURES.name else {"sliders": {name: value}}
            self._propose(source.with_options(options), gesture)

    def refresh(self) -> None:
        if (source := self._source) is None:
            return
        options: dict[str, str] = {each.graph: title for title, each in GraphSource.built_in().items()}
        self.choice.show_options(
            options | ({"folder": Path(source.folder).name} if source.folder else {}), source.graph
        )
        values = asdict(source) | {_FEATURES.name: _FEATURES.words[not source.normalize]}
        self.main.show_values([each for each in GRAPH_SETTINGS if each.name in _USUAL], values)
        self.main.setVisible(bool(self.main.rows))
        self.more.show_values([*(each for each in GRAPH_SETTINGS if each.name not in _USUAL), _FEATURES], values)
        if self.document.result and isinstance(problem := self.document.result.problem, ClassifiesNodes):
            graph = problem.graph
            split = "{:,} train, {:,} val, {:,} test".format(*map(len, graph.split))
            ignored = [f"Not used: {listed(name[:30] for name in graph.ignored)}"] if graph.ignored else []
            sizes = f"{counted(graph.size, 'node')}, {counted(graph.edge_count, 'edge')}"
            self.summary.setText("\n".join([sizes, split, *ignored]))
