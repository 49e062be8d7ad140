import numpy as np
import pytest

from gdviz.problems.graphs.examples import communities, karate_club
from gdviz.problems.graphs.graph import Graph, Split, adjacency_of, one_hot
from gdviz.problems.graphs.partition import partition
from gdviz.problems.graphs.samplers import KINDS, Sampling

GRAPH = communities(60, 2, 0.2, 0)
EVERYONE = Graph(**vars(GRAPH) | {"split": Split(np.arange(60), np.arange(0), np.arange(0))})
LINKS = GRAPH.adjacency.toarray() + np.eye(60)
WEIGHTS = LINKS / np.sqrt(np.outer(LINKS.sum(axis=1), LINKS.sum(axis=1)))


def draws(sampling, count, graph=EVERYONE, layers=2):
    draw, random = sampling.make(graph, layers), np.random.default_rng(1)
    return [draw(random) for _ in range(count)]


def mean_weights(subgraphs, layer):
    """Each node's mean row of aggregation weights, over the subgraphs in which it gathers."""
    total, counts = np.zeros((60, 60)), np.zeros((60, 1))
    for each in subgraphs:
        total[np.ix_(each.levels[layer + 1], each.levels[layer])] += each.hops[layer].toarray()
        counts[each.levels[layer + 1]] += 1
    return total / counts


@pytest.mark.parametrize("layer", [0, 1])
def test_sampled_neighbours_aggregate_without_bias(layer):
    subgraphs = draws(Sampling("neighbor", 60, 3), 1200)
    assert mean_weights(subgraphs, layer) == pytest.approx(WEIGHTS, rel=0.2)
    assert mean_weights(subgraphs, layer).sum(axis=1) == pytest.approx(WEIGHTS.sum(axis=1), rel=0.02)
    assert np.diff(subgraphs[0].hops[layer].indptr).tolist() == np.minimum(LINKS.sum(axis=1), 4).tolist()


def test_walks_aggregate_without_bias():
    found = mean_weights(draws(Sampling("walk", 10, 2), 1500), 0)
    assert found.sum(axis=1) == pytest.approx(WEIGHTS.sum(axis=1), rel=0.12)
    assert found[LINKS > 0].mean() == pytest.approx(WEIGHTS[LINKS > 0].mean(), rel=0.02)


@pytest.mark.parametrize("sampler", KINDS)
def test_every_training_node_weighs_the_same_in_the_loss(sampler):
    shares = np.zeros(60)
    for each in draws(Sampling(sampler, 20, 3), 600):
        shares[each.targets] += each.shares / 600
    assert shares == pytest.approx(np.full(60, 1 / 60), rel=0.25)
    assert shares.sum() == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("sampler", ["node", "cluster"])
def test_induced_subgraphs_are_normalised_by_their_own_degrees(sampler):
    (subgraph,) = draws(Sampling(sampler, 15, 10), 1)
    links = LINKS[np.ix_(subgraph.nodes, subgraph.nodes)]
    assert subgraph.hops[0].toarray() == pytest.approx(links / np.sqrt(np.outer(links.sum(1), links.sum(1))))


@pytest.mark.parametrize("sampler", KINDS)
def test_a_step_does_not_grow_with_the_graph(sampler):
    def mean_nodes(size):
        subgraphs = draws(Sampling(sampler, 8, 4), 40, graph := communities(size, 4, 0.1, 0))
        assert all(np.isin(each.targets, graph.split.train).all() for each in subgraphs)
        return np.mean([each.features.shape[0] for each in subgraphs])

    assert mean_nodes(30_000) < 1.15 * mean_nodes(3_000)


@pytest.mark.parametrize("sampler", KINDS)
@pytest.mark.parametrize("edges", [[], [(0, other) for other in range(1, 8)]], ids=["no edges", "star"])
def test_degenerate_graphs(sampler, edges):
    adjacency, split = adjacency_of(np.array(edges, dtype=int).reshape(-1, 2), 9), Split(*np.arange(9).reshape(3, 3))
    graph = Graph("g", range(9), adjacency, one_hot(9), np.arange(9) % 2, ("a", "b"), split)
    for each in draws(Sampling(sampler, 1, 1), 5, graph):
        assert len(each.targets) and np.isfinite(each.shares).all()
        assert all((hop.sum(axis=1) > 0).all() for hop in each.hops)


def test_parts_are_small_and_keep_dense_groups_together():
    cliques = [(8 * k + a, 8 * k + b) for k in range(30) for a in range(8) for b in range(a)]
    edges = np.array(cliques + [(8 * k, 8 * k + 9) for k in range(29)])
    parts = partition(adjacency_of(edges, 240), 8)
    assert np.bincount(parts).max() <= 8
    assert (parts[edges[:, 0]] == parts[edges[:, 1]]).mean() > 0.75


def test_the_karate_club_is_zacharys():
    club = karate_club()
    assert (club.size, club.edge_count, club.degrees[0], club.degrees[33]) == (34, 78, 16, 17)
    assert np.bincount(club.labels).tolist() == [17, 17]
    assert "Zachary" in club.name


@pytest.mark.parametrize("mixing", [0, 0.3, 1])
def test_mixing_is_the_share_of_edges_between_communities(mixing):
    graph = communities(2001, 5, mixing, 2)
    tails, heads = graph.adjacency.nonzero()
    assert (graph.labels[tails] != graph.labels[heads]).mean() == pytest.approx(mixing, abs=0.02)
    assert sorted(np.concatenate(graph.split)) == list(range(2001))
