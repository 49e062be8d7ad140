"""A graph as the source of a problem: built in, generated, or read from a folder."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from msgspec.structs import asdict, replace

from gdviz.errors import InputError, unknown
from gdviz.files import seen_from, sha256_of
from gdviz.problems.graphs.examples import communities, karate_club
from gdviz.problems.graphs.files import GraphFiles, find_files, read_graph
from gdviz.problems.graphs.gcn import Model
from gdviz.problems.graphs.graph import MAX_NODES, Graph
from gdviz.problems.graphs.problem import GcnProblem
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting
from gdviz.scene.source import Progress, Source

_USUAL = Model()
_GENERATED = ("graph", ("communities",))
GRAPH_SETTINGS = (
    Setting("nodes", 1000, "Size of the generated graph", low=40, high=MAX_NODES, whole=True, only_with=_GENERATED),
    Setting("mixing", 0.15, "Share of the edges that join different communities", low=0, high=1, only_with=_GENERATED),
    Setting("classes", 4, "Number of communities", low=2, high=8, whole=True, only_with=_GENERATED),
    Setting(
        "graph_seed",
        0,
        "Seed of a generated graph, and of the split of a folder with no split.csv",
        low=0,
        high=2**53,
        whole=True,
        only_with=("graph", ("communities", "folder")),
    ),
    Setting("layers", _USUAL.layers, "Graph convolutions, each reaching one hop further", low=1, high=4, whole=True),
    Setting("hidden", _USUAL.hidden, "Units in each hidden layer", low=1, high=256, whole=True),
    Setting("dropout", _USUAL.dropout, "Share of each layer's inputs zeroed while training", low=0, high=0.95),
    Setting("weight_decay", _USUAL.weight_decay, "λ in the penalty λ/2·‖W‖² on the first layer", low=0),
)
_Stamps = tuple[tuple[int, int], ...]


class GraphSource(Source, frozen=True, tag="graph"):
    race: ClassVar[tuple[str, ...]] = tuple(f"adam:lr=0.01,sampler={each}" for each in ("full", "neighbor", "node"))
    panes: ClassVar[tuple[str, str, str]] = ("graph", "landscape", "training")
    steps: ClassVar[int] = 200

    graph: Literal["karate", "communities", "folder"] = "karate"
    folder: str = ""
    checksum: str = ""
    """Of the folder's files when the scene was saved. Empty accepts any."""
    nodes: int = 1000
    mixing: float = 0.15
    classes: int = 4
    graph_seed: int = 0
    layers: int = _USUAL.layers
    hidden: int = _USUAL.hidden
    dropout: float = _USUAL.dropout
    weight_decay: float = _USUAL.weight_decay
    normalize: bool = _USUAL.normalize

    def problem(self, progress: Progress) -> Problem:
        for setting in GRAPH_SETTINGS:
            setting.check(str(getattr(self, setting.name)))
        model = Model(self.layers, self.hidden, self.dropout, self.weight_decay, self.normalize)
        return _problem(self._graph(progress), model)

    def _graph(self, progress: Progress) -> Graph:
        if self.graph == "karate":
            return _karate_club()
        if self.graph == "communities":
            return _communities(self.nodes, self.classes, self.mixing, self.graph_seed)
        files, stamps = self._files()
        if self.checksum and self.checksum != _checksum(files, stamps):
            raise InputError(
                f"The graph in {self.folder} has changed since the scene was saved. Open the folder to use it as it is."
            )
        held = _held(files, stamps, self.graph_seed)
        if not held:
            held.append(read_graph(files, self.graph_seed, progress))
        return held[0]

    def _files(self) -> tuple[GraphFiles, _Stamps]:
        if not (self.folder and os.path.isdir(self.folder)):  # noqa: PTH112 (Path.is_dir raises on a long name)
            raise InputError(
                f"The graph's folder {self.folder} is missing. Move it back, or keep it and the scene side by side "
                "as they were when it was saved."
            )
        files = find_files(Path(self.folder))
        return files, tuple((each.st_size, each.st_mtime_ns) for each in map(Path.stat, filter(None, files)))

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
        """`sliders` sets the graph's and the model's numbers, and `standardize` the normalising of features."""
        offered = {each.name: each for each in GRAPH_SETTINGS if each.applies(asdict(self))}
        changes: dict[str, Any] = {"normalize": bool(options.get("standardize", self.normalize))}
        for name, value in options.get("sliders", {}).items():
            if name not in offered:
                raise unknown("setting of this graph", name, offered)
            changes[name] = (int if offered[name].whole else float)(offered[name].check(str(value)))
        Source.with_options(self, {name: None for name in options if name not in ("sliders", "standardize")})
        return replace(self, **changes)

    def linked_files(self) -> list[Path]:
        with suppress(InputError):
            if self.graph == "folder":
                return [path for path in self._files()[0] if path]
        return []

    def stored(self, folder: Path) -> Self:
        if self.graph != "folder":
            return self
        checksum = self.checksum
        # A scene must be savable even if its graph has gone.
        with suppress(InputError):
            checksum = checksum or _checksum(*self._files())
        return replace(self, folder=seen_from(folder, self.folder), checksum=checksum)

    def restored(self, folder: Path) -> Self:
        return replace(self, folder=os.path.normpath(folder / self.folder)) if self.graph == "folder" else self


_karate_club = lru_cache(maxsize=1)(karate_club)
_communities = lru_cache(maxsize=2)(communities)
_problem = lru_cache(maxsize=2)(GcnProblem)


@lru_cache(maxsize=2)
def _held(files: GraphFiles, stamps: _Stamps, seed: int) -> list[Graph]:
    """A place for the graph of these files. Caching the reader would make its progress part of the key."""
    return []


@lru_cache(maxsize=8)
def _checksum(files: GraphFiles, stamps: _Stamps) -> str:
    return hashlib.sha256(b"".join(map(sha256_of, filter(None, files)))).hexdigest()
