"""The settings of a graph and of its network."""

from pathlib import Path

from msgspec.structs import replace

from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.gui.panels.settings import SourcePanel
from gdviz.gui.widgets import Combo, label, row
from gdviz.notation import counted, listed
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.scene.edits import with_source
from gdviz.scene.graph_source import GraphSource

_NO_FILES = dict.fromkeys(("folder", "node_file", "edge_file", "checksum"), "")


class GraphPanel(SourcePanel):
    fold_title = "Graph and network"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.choice = Combo("Graph", self._choose, "A built-in graph. For your own, use File, Open a graph")
        self.summary = label(tone="muted", wrap=True)
        self.column.insertLayout(0, top := row(label("Graph", "heading"), self.choice, spacing=GAP))
        self.column.insertWidget(1, self.summary)
        top.setStretch(1, 1)

    def _choose(self, graph: str) -> None:
        scene = self.document.scene
        if isinstance(scene.source, GraphSource) and graph != scene.source.graph:
            self.document.edit(with_source(scene, replace(scene.source, graph=graph, **_NO_FILES)))

    def refresh(self) -> None:
        if not isinstance(source := self.document.scene.source, GraphSource):
            return
        super().refresh()
        options: dict[str, str] = {each.graph: title for title, each in GraphSource.built_in().items()}
        self.choice.show_options(
            options | ({"folder": Path(source.folder).name} if source.folder else {}), source.graph
        )
        if self.document.result and isinstance(problem := self.document.result.problem, ClassifiesNodes):
            graph = problem.graph
            split = "{:,} train, {:,} val, {:,} test".format(*map(len, graph.split))
            ignored = [f"Not used: {listed(name[:30] for name in graph.ignored)}"] if graph.ignored else []
            sizes = f"{counted(graph.size, 'node')}, {counted(graph.edge_count, 'edge')}"
            if graph.edges_left_out:
                ignored.append(f"{counted(graph.edges_left_out, 'edge')} left out: unknown nodes")
            if graph.weight_column:
                sizes += f", weighted by {graph.weight_column[:30]}"
            self.summary.setText("\n".join([sizes, split, *ignored]))
