"""A graph as the source of a problem: built in, generated, or read from files."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, ClassVar, Literal, Self

from cachetools import LRUCache, cached
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import checksum, seen_from, stamp_of
from gdviz.problems.graphs.examples import communities, karate_club
from gdviz.problems.graphs.files import Columns, GraphFiles, find_files, read_graph
from gdviz.problems.graphs.gcn import Model
from gdviz.problems.graphs.graph import MAX_NODES, Graph
from gdviz.problems.graphs.problem import GcnProblem
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting
from gdviz.scene.source import Progress, Source

_USUAL = Model()
_generated = partial(Setting, only_with=("graph", ("communities",)))
_minor = partial(Setting, is_minor=True)
_SEED = _minor(
    about="Seed of a generated graph, and of the split of a folder with no split.csv",
    low=0,
    high=2**53,
    only_with=("graph", ("communities", "folder")),
    title="graph seed",
)
_MIXING = _generated(about="Share of the edges that join different communities", low=0, high=1)
_LAYERS = _minor(about="Graph convolutions, each reaching one hop further", low=1, high=4)
_DROPOUT = _minor(about="Share of each layer's inputs zeroed while training", low=0, high=0.95)
_DECAY = _minor(about="λ in the penalty λ/2·‖W‖² on the first layer", low=0, title="decay")
_NORMALIZE = _minor(
    about="Whether each node's features are scaled to sum to 1", words=("normalised", "raw"), title="features"
)
_WEIGHTED = _minor(about="Whether the edge file's weights count", words=("yes", "no"), only_with=("graph", ("folder",)))


class GraphSource(Source, frozen=True, tag="graph"):
    race: ClassVar[tuple[str, ...]] = tuple(f"adam:lr=0.01,sampler={each}" for each in ("full", "neighbor", "node"))
    panes: ClassVar[tuple[str, str, str]] = ("graph", "landscape", "training")
    steps: ClassVar[int] = 200

    graph: Literal["karate", "communities", "folder"] = "karate"
    folder: str = ""
    node_file: str = ""
    edge_file: str = ""
    """Both as seen from the folder. Without them, their names must say which they are."""
    id_column: str = ""
    label_column: str = ""
    edge_columns: tuple[str, ...] = ()
    weighted: Annotated[bool, _WEIGHTED] = True
    lenient: bool = False
    """Read as version 1 scenes were: see `Columns`."""
    checksum: str = ""
    """Of the folder's files when the scene was saved. Empty accepts any."""
    nodes: Annotated[int, _generated(about="Size of the generated graph", low=40, high=MAX_NODES)] = 1000
    mixing: Annotated[float, _MIXING] = 0.15
    classes: Annotated[int, _generated(about="Number of communities", low=2, high=8, is_minor=True)] = 4
    graph_seed: Annotated[int, _SEED] = 0
    layers: Annotated[int, _LAYERS] = _USUAL.layers
    hidden: Annotated[int, _minor(about="Units in each hidden layer", low=1, high=256)] = _USUAL.hidden
    dropout: Annotated[float, _DROPOUT] = _USUAL.dropout
    weight_decay: Annotated[float, _DECAY] = _USUAL.weight_decay
    normalize: Annotated[bool, _NORMALIZE] = _USUAL.normalize

    def problem(self, progress: Progress) -> Problem:
        model = Model(self.layers, self.hidden, self.dropout, self.weight_decay, self.normalize)
        return _problem(self._graph(progress), model)

    def _graph(self, progress: Progress) -> Graph:
        if self.graph == "karate":
            return _karate_club()
        if self.graph == "communities":
            return _communities(self.nodes, self.classes, self.mixing, self.graph_seed)
        files = self._files()
        if self.checksum and self.checksum != _checksum(files):
            raise InputError(
                f"The graph in {self.folder} has changed since the scene was saved. Open the folder to use it as it is."
            )
        columns = Columns(self.id_column, self.label_column, self.edge_columns, self.weighted, self.lenient)
        return _read_graph(files, self.graph_seed, progress, columns)

    def _files(self) -> GraphFiles:
        if not (self.folder and os.path.isdir(self.folder)):  # noqa: PTH112 (Path.is_dir raises on a long name)
            raise InputError(
                f"The graph's folder {self.folder} is missing. Move it back, or keep it and the scene side by side "
                "as they were when it was saved."
            )
        if not (self.node_file and self.edge_file):
            return find_files(Path(self.folder))
        names = self.node_file, self.edge_file, "split.csv"
        nodes, edges, split = (Path(os.path.normpath(Path(self.folder, name))) for name in names)
        return GraphFiles(nodes, edges, split if split.is_file() else None)

    @classmethod
    def of_files(cls, nodes: Path, edges: Path) -> Self:
        return cls(
            "folder",
            str(folder := nodes.resolve().parent),
            nodes.resolve().name,
            seen_from(folder, str(edges.resolve())),
        )

    @classmethod
    def built_in(cls) -> Mapping[str, Self]:
        return {"Karate club": cls("karate"), "Communities": cls("communities")}

    @classmethod
    def at(cls, path: Path) -> Self | None:
        """A graph's folder, or one of the two files that make the graph."""
        if path.is_dir() or path.suffix.lower() in (".content", ".cites"):
            return cls("folder", str(find_files(path if path.is_dir() else path.parent).nodes.parent))
        with suppress(InputError):
            if path.name.lower() in ("nodes.csv", "edges.csv") and path in find_files(path.parent):
                return cls("folder", str(path.parent))
        return None

    def with_options(self, options: Mapping[str, Any]) -> Self:
        others, source = dict(options), self
        if self.graph == "folder":
            if "edges" in others:
                other = self.of_files(self._files().nodes, Path(others.pop("edges")))
                source = replace(self, node_file=other.node_file, edge_file=other.edge_file, checksum="")
            ends = others.pop("edge_columns", self.edge_columns)
            source = replace(
                source,
                id_column=others.pop("id", self.id_column).strip(),
                label_column=others.pop("target", self.label_column).strip(),
                edge_columns=tuple(map(str.strip, ends.split(",") if isinstance(ends, str) else ends)),
            )
        return Source.with_options(replace(source, normalize=others.pop("standardize", self.normalize)), others)

    def linked_files(self) -> list[Path]:
        with suppress(InputError):
            if self.graph == "folder":
                return [path for path in self._files() if path]
        return []

    def stored(self, folder: Path) -> Self:
        if self.graph != "folder":
            return self
        stored = replace(self, folder=seen_from(folder, self.folder))
        # A scene must be savable even if its graph has gone.
        with suppress(InputError):
            return replace(stored, checksum=self.checksum or _checksum(self._files()))
        return stored

    def restored(self, folder: Path) -> Self:
        return replace(self, folder=os.path.normpath(folder / self.folder)) if self.graph == "folder" else self


def _stamps(files: GraphFiles) -> tuple[tuple[Path, str], ...]:
    return tuple((path, stamp_of(path)) for path in files if path)


def _checksum(files: GraphFiles) -> str:
    return hashlib.sha256(b"".join(checksum(*each) for each in _stamps(files))).hexdigest()


_karate_club = lru_cache(maxsize=1)(karate_club)
_communities = lru_cache(maxsize=2)(communities)
_problem = lru_cache(maxsize=2)(GcnProblem)
_read_graph = cached(LRUCache(2), lambda files, seed, _, columns: (_stamps(files), seed, columns), Lock())(read_graph)
