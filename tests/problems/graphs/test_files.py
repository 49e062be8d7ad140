import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.problems.graphs import files as graph_files
from gdviz.problems.graphs.files import find_files, read_graph
from gdviz.scene import storage

NODES = "id,x,y,label\nann,1,0,oak\nzoë,0,2.5,elm\n007,0,0,oak\n7,3,1,\nalone,1,1,elm\n"
EDGES = "source,target\nann,zoë\nzoë,ann\n007,007\n007,7\nann,7\n"
REARRANGED = (
    ",Class,x,Node,town,y\n0,oak,1,ann,A,0\n1,elm,0,zoë,B,2.5\n2,oak,0,007,C,0\n3,NA,3,7,D,1\n4,elm,1,alone,E,1"
)
BARE = NODES.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read_folder(nodes=NODES, edges=EDGES, split=None, names=("nodes.csv", "edges.csv"), seed=0):
        for name, text in zip((*names, "split.csv"), (nodes, edges, split), strict=True):
            if text is not None:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_graph(find_files(tmp_path), seed, lambda share: None)

    return read_folder


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"nodes": BARE},
        {"edges": EDGES.partition("\n")[2]},
        {"edges": EDGES.replace("source,target", "citing paper,cited paper")},
        {"edges": EDGES.replace("ë", "e\N{COMBINING DIAERESIS}")},
        {"edges": EDGES.replace(",", ", ")},
        {"edges": ",From,To,weight\n0,ann,zoë,1\n1,007,7,1\n2,7,ann,1\n"},
        {"nodes": NODES.replace(",", ";").replace("2.5", "2,5"), "edges": EDGES.replace(",", ";").encode("utf-16")},
        {"nodes": NODES.replace("\n", "\r\n").encode("utf-8-sig")},
        {"nodes": NODES.replace("id,x,y,label", "person,x,y,tree").replace("1,\n", "1,?\n")},
        {"nodes": REARRANGED},
        {
            "nodes": BARE.replace(",", "\t"),
            "edges": EDGES.partition("\n")[2].replace(",", "\t"),
            "names": ("g.content", "g.cites"),
        },
    ],
)
def test_forms_of_one_graph(read, files):
    graph = read(**files)
    assert list(graph.ids) == ["ann", "zoë", "007", "7", "alone"]
    assert graph.features.toarray().tolist() == [[1, 0], [0, 2.5], [0, 0], [3, 1], [1, 1]]
    assert (graph.classes, graph.labels.tolist()) == (("elm", "oak"), [1, 0, 1, -1, 0])
    assert np.argwhere(np.triu(graph.adjacency.toarray()) == 1).tolist() == [[0, 1], [0, 3], [2, 3]]
    assert graph.adjacency.sum() == 6


def test_without_features_each_node_is_its_own(read):
    graph = read("id,name,label\n1,Ann,0.0\n2,Bo,10.0\n3,Cy,2\n4,Di,\n", "1,2\n")
    assert graph.features.toarray().tolist() == np.eye(4).tolist()
    assert (graph.classes, graph.ignored, graph.edge_count) == (("0", "2", "10"), ("name",), 1)


def test_a_feature_may_have_gaps_between_its_thousands(read):
    graph = read("id,income,label\na,3 079,oak\nmean,12 500,elm\n", "a,mean\n")
    assert graph.features.toarray().tolist() == [[3079], [12500]]


def test_a_version_1_scene_reads_its_files_as_it_did(read, tmp_path):
    read("id;income;label\na;3 079;oak\nb;12 500;elm\nTotal;15 579;\n", "a,b\nb,Total\n")
    (tmp_path / "edges.csv").write_text("a,b\n", encoding="utf-8")
    scene = storage.decode('{"gdviz": 1, "scene": {"source": {"kind": "graph", "graph": "folder"}}}', "", tmp_path)
    assert scene.source.problem(lambda share: None).graph.features.toarray().tolist() == np.eye(3).tolist()


def test_features_read_in_blocks(read, monkeypatch):
    monkeypatch.setattr(graph_files, "_CELLS_AT_ONCE", 1)
    assert read().features.toarray()[3].tolist() == [3, 1]


@pytest.mark.parametrize("edges", ["", "source,target\n"])
def test_no_edges(read, edges):
    assert read(edges=edges).edge_count == 0


@pytest.mark.parametrize("header", ["node,split\n", ""])
def test_a_split_leaves_out_unlisted_and_unlabelled_nodes(read, header):
    split = read(split=f"{header}zoë,Train\nann,train\n7,train\nalone,validation\n").split
    assert [part.tolist() for part in split] == [[0, 1], [4], []]


def test_the_seeded_split(read):
    nodes = "id,label\n" + "".join(f"{node},{'ab'[node % 2] if node < 100 else 'c'}\n" for node in range(101))
    first, again, other = (read(nodes, "0,1\n", seed=seed).split for seed in (0, 0, 1))
    assert [len(part) for part in first] == [61, 20, 20]
    assert sorted(np.concatenate(first)) == list(range(101))
    assert first.train.tolist() == again.train.tolist() != other.train.tolist()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"edges": "ann,bob\ncy,7\n"}, "edges.csv, line 1: unknown node 'bob'"),
        ({"edges": "source,target,weight\nann,7,-1\n"}, "line 2: the weight is negative"),
        ({"nodes": BARE, "edges": "p\tq\n", "names": ("g.content", "g.cites")}, "g.cites, line 1: unknown node 'p'"),
        ({"edges": EDGES + "ann,\n"}, "line 7: a node is missing"),
        ({"edges": EDGES + "ANN,7\n"}, "line 7: the node 'ANN' is not in nodes.csv, but 'ann' is"),
        ({"edges": EDGES + "ann,7.0\n"}, "line 7: the node '7.0' is not in nodes.csv, but '7' is"),
        ({"edges": "Ties,Of\n" + EDGES}, "line 2: this is a header"),
        ({"nodes": NODES + "Total,5,4.5,\n"}, "line 7: this row is labelled 'Total'"),
        ({"edges": "source\nann\n"}, "needs two columns"),
        ({"edges": None}, "edges.csv is missing"),
        ({"nodes": None, "edges": None}, "holds no graph"),
        ({"nodes": NODES + "ann,1,1,oak\n"}, "line 7: the node 'ann' is already on line 2"),
        ({"nodes": NODES.replace("2.5", "")}, "line 3: the feature 'y' is missing"),
        ({"nodes": NODES.replace("2.5", "much")}, "line 3: 'much'"),
        ({"nodes": NODES.replace("elm", "oak")}, "one class"),
        ({"nodes": NODES.replace("0,0,oak", "0,0,Oak")}, "line 4: the label 'Oak' is nearly 'oak'"),
        ({"nodes": "id,x,y\nann,1,0.5\nzoë,1,0.7\n"}, "look like measurements"),
        ({"nodes": "id,label\n"}, "no nodes"),
        ({"nodes": "id\nann\n"}, "a column of labels"),
        ({"nodes": "id,label\n" + "".join(f"{n},{n % 2}\n" for n in range(250_001))}, "limit of 250,000"),
        ({"split": "node,split\nann,train\nbob,test\n"}, "split.csv, line 3: unknown node 'bob'"),
        ({"split": "node,split\nann,trian\n"}, "line 2: the split must be train, val or test"),
        ({"split": "node,split\nann,train\nann,test\n"}, "line 3: the node 'ann' is already in another split"),
        ({"split": "node,split\n7,train\n"}, "no labelled node in train"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)


def test_two_graphs_in_one_folder(read):
    read()
    with pytest.raises(InputError, match="one graph a folder"):
        read(names=("g.content", "g.cites"))


@pytest.mark.parametrize("edges", [EDGES + "\nann,bob\n98,99\n", "98,99\nbob,ann\n" + EDGES.partition("\n")[2]])
def test_edges_to_unknown_nodes_are_left_out_and_counted(read, edges):
    graph = read(edges=edges)
    assert (graph.edge_count, graph.edges_left_out) == (3, 2)
