"""The ways to choose a step's subgraph. Whatever needs the whole graph is done once, before the first step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import MAX_NODES, Graph, Sparse, runs_of, sparse
from gdviz.problems.graphs.partition import partition
from gdviz.problems.graphs.subgraphs import Subgraph, induced, neighbourhood
from gdviz.problems.settings import Setting, Values

Draw = Callable[[np.random.Generator], Subgraph]

_USUAL_BATCH = 32
_COVERAGE = 200
"""How often each training node is a root while the walks' probabilities are estimated."""
_MOST_TRIAL_EDGES = 16_000_000
"""Of the nodes that the trial walks visit."""
_MOST_AT_ONCE = 1_000_000


def _chosen(count: int, among: int, random: np.random.Generator) -> Ints:
    return np.sort(random.choice(among, min(count, among), replace=False, shuffle=False))


def _targets(graph: Graph, batch: int, random: np.random.Generator) -> Ints:
    return graph.split.train[_chosen(batch, len(graph.split.train), random)]


def _full(graph: Graph, layers: int, batch: int, _: int) -> Draw:
    if batch < len(graph.split.train):
        return lambda random: neighbourhood(graph, _targets(graph, batch, random), layers)
    whole = neighbourhood(graph, graph.split.train, layers)
    return lambda random: whole


def _node(graph: Graph, layers: int, batch: int, extra: int) -> Draw:
    def draw(random: np.random.Generator) -> Subgraph:
        targets = _targets(graph, batch, random)
        nodes = np.union1d(targets, _chosen(extra, graph.size, random))
        return induced(graph, nodes, targets, np.full(batch, 1 / batch), layers, None)

    return draw


def _neighbor(graph: Graph, layers: int, batch: int, fanout: int) -> Draw:
    return lambda random: neighbourhood(graph, _targets(graph, batch, random), layers, fanout, random)


def _walk(graph: Graph, layers: int, batch: int, length: int) -> Draw:
    chances, boosts = walk_normalisation(graph, batch, length)

    def draw(random: np.random.Generator) -> Subgraph:
        nodes = np.unique(_walks(graph, _targets(graph, batch, random), length, random))
        targets = nodes[graph.is_training[nodes]]
        return induced(graph, nodes, targets, 1 / (len(graph.split.train) * chances[targets]), layers, boosts)

    return draw


def _walks(graph: Graph, roots: Ints, length: int, random: np.random.Generator) -> Ints:
    """The nodes of a walk from each root, along a new first axis. At an isolated node a walk stays put."""
    visits = np.repeat(roots[None], length + 1, axis=0)
    moving = graph.degrees[roots] > 0
    here = roots[moving]
    for step in range(1, length + 1):
        places = (random.random(len(here)) * graph.degrees[here]).astype(np.int64)
        visits[step][moving] = here = graph.adjacency.indices[graph.adjacency.indptr[here] + places]
    return visits


def walk_normalisation(graph: Graph, batch: int, length: int) -> tuple[Floats, Floats]:
    """GraphSAINT's estimates from trial subgraphs: each node's probability p(v) of being in one, and for
    each entry (v, u) of the adjacency the factor p(v)/p(u, v) that makes v's sum over neighbours unbiased."""
    random, train = np.random.default_rng(0), graph.split.train
    edges_a_round = len(train) * (length + 1) * max(8, graph.degrees.mean())
    rounds = int(np.clip(_MOST_TRIAL_EDGES // edges_a_round, 4, _COVERAGE))
    # Dealing out shuffled training nodes makes each a root equally often, which steadies the estimates.
    dealt = (len(train) // batch) * batch
    roots = np.concatenate([random.permutation(train)[:dealt] for _ in range(rounds)]).reshape(-1, batch)
    visits = _walks(graph, roots, length, random)
    trials = np.broadcast_to(np.arange(len(roots))[:, None], visits.shape)
    seen = sparse((np.ones(visits.size, bool), (visits.ravel(), trials.ravel())), shape=(graph.size, len(roots)))
    rows, columns = runs_of(graph.degrees)[0], graph.adjacency.indices
    counts = np.maximum(np.diff(seen.indptr), 1)
    return counts / len(roots), counts[rows] / np.maximum(_times_together(seen, rows, columns), 1)


def _times_together(seen: Sparse, tails: Ints, heads: Ints) -> Floats:
    """For each pair of rows, the columns that they share. Only the shorter row is listed, so a hub costs little."""
    counts = np.diff(seen.indptr)
    rarer = np.where(counts[tails] <= counts[heads], tails, heads)
    together = np.zeros(len(tails))
    for piece in np.array_split(np.arange(len(tails)), 1 + int(counts[rarer].sum()) // _MOST_AT_ONCE):
        pairs, places = runs_of(counts[rarer[piece]])
        if len(pairs):
            trials = seen.indices[seen.indptr[rarer[piece]][pairs] + places]
            others = (tails[piece] + heads[piece] - rarer[piece])[pairs]
            together[piece] = np.bincount(pairs, seen[others, trials], len(piece))
    return together


def _cluster(graph: Graph, layers: int, batch: int, part: int) -> Draw:
    parts, train = partition(graph.adjacency, part), graph.split.train
    members = np.split(np.argsort(parts, kind="stable"), np.cumsum(np.bincount(parts)))
    useful = np.unique(parts[train])
    count = max(1, round(batch * len(useful) / len(train)))

    def draw(random: np.random.Generator) -> Subgraph:
        nodes = np.sort(np.concatenate([members[each] for each in useful[_chosen(count, len(useful), random)]]))
        targets = nodes[graph.is_training[nodes]]
        return induced(graph, nodes, targets, np.full(len(targets), len(useful) / (count * len(train))), layers, None)

    return draw


class Kind(NamedTuple):
    make: Callable[[Graph, int, int, int], Draw]
    """(graph, layers, batch, the value of its own setting)."""
    about: str
    """Finishes `g comes from 32 training nodes …`."""
    setting: Setting | None = None


def _own(sampler: str, name: str, default: float, about: str, low: int, high: int) -> Setting:
    return Setting(name, default, about, low=low, high=high, whole=True, only_with=("sampler", (sampler,)))


KINDS = {
    "full": Kind(_full, "with their whole neighbourhoods"),
    "node": Kind(
        _node,
        "among uniformly random nodes, most of their neighbours left out",
        _own("node", "extra", 270.0, "Uniformly random nodes that join the targets", 0, MAX_NODES),
    ),
    "neighbor": Kind(
        _neighbor,
        "with sampled neighbours, each reweighted by degree ÷ number kept",
        _own("neighbor", "fanout", 5.0, "The most neighbours that a node keeps in each layer", 1, MAX_NODES),
    ),
    "walk": Kind(
        _walk,
        "on random walks, with nodes and edges reweighted by how often they are drawn",
        _own("walk", "length", 4.0, "Steps in the random walk from each target", 1, 100),
    ),
    "cluster": Kind(
        _cluster,
        "in a few parts of the graph, without the edges that leave them",
        _own("cluster", "part", 30.0, "The most nodes in one part of the graph", 1, MAX_NODES),
    ),
}
SETTINGS = (
    Setting("sampler", "full", "How each step chooses its subgraph", tuple(KINDS), numeric=False),
    Setting(
        "batch",
        "auto",
        f"Training nodes a step, or all. auto is all under the full sampler, and {_USUAL_BATCH} under the others",
        ("auto", "all"),
        low=1,
        whole=True,
        scale="rows",
    ),
    *(kind.setting for kind in KINDS.values() if kind.setting),
)


class Sampling(NamedTuple):
    """A run's sampling settings, with nothing left open."""

    sampler: str
    batch: int
    own: int

    @staticmethod
    def of(settings: Values, graph: Graph) -> "Sampling":
        sampler, batch, most = str(settings["sampler"]), settings["batch"], len(graph.split.train)
        if isinstance(batch, str):
            batch = most if batch == "all" or sampler == "full" else _USUAL_BATCH
        setting = KINDS[sampler].setting
        return Sampling(sampler, int(min(batch, most)), int(settings[setting.name]) if setting else 0)

    def make(self, graph: Graph, layers: int) -> Draw:
        return KINDS[self.sampler].make(graph, layers, self.batch, self.own)
