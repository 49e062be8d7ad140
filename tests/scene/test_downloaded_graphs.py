import json

import numpy as np
import pytest

import gdviz
from gdviz.problems.graphs.subgraphs import induced, neighbourhood

USERS = "age,user,country,posts\n" + "".join(f"{20 + i},u{i},{'ab'[i % 2]},{i * i % 7}\n" for i in range(12))
FOLLOWS = [(i, (i + 2) % 12, 1 + i % 3) for i in range(12)] + [(0, 1, 0.5), (1, 0, 2.5), (0, 2, 4), (3, 99, 1)]
COLUMNS = {"id": "user", "target": "country", "edge_columns": "a,b,messages"}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "other").mkdir()
    (nodes := tmp_path / "users.csv").write_text(USERS)
    rows = "".join(f"{weight}\tu{a}\tu{b}\n" for a, b, weight in FOLLOWS)
    (edges := tmp_path / "other" / "follows.txt").write_text(f"messages\ta\tb\n{rows}")
    return nodes, edges


def test_any_two_files_make_a_weighted_graph(files):
    graph = gdviz.run(files[0], edges=files[1], steps=1, **COLUMNS).problem.graph
    directed = np.zeros((12, 12))
    for a, b, weight in FOLLOWS[:-1]:
        directed[a, b] += weight
    looped = np.maximum(directed, directed.T) + np.eye(12)
    expected = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))
    everyone = np.arange(12)
    for subgraph in (neighbourhood(graph, everyone, 1), induced(graph, everyone, everyone, np.ones(12), 1, None)):
        np.testing.assert_allclose(subgraph.hops[0].toarray(), expected)
    assert (graph.classes, graph.features.shape) == (("a", "b"), (12, 2))


def test_the_command_line_reports_saves_and_guards_them(cli, files, tmp_path):
    options = "--edges", files[1], "--id", "2", "--target", "country", "--edge-columns", "a,b,messages", "--steps", "3"
    report = json.loads(cli("run", files[0], *options, "--format", "json", "--save", tmp_path / "g.gdviz")[1])
    assert (report["edges_left_out"], report["edge_weights"], report["graph"]["edges"]) == (1, "messages", 13)
    assert gdviz.run(tmp_path / "g.gdviz").runs[0].values.tolist() == report["runs"][0]["values"]
    assert cli("export", files[0], *options, "-o", files[1])[0] == 2
    assert "Unknown column of users.csv 'nation'" in cli("run", files[0], *options, "--target", "nation")[2]


def test_a_folder_is_known_by_its_files_names_and_an_old_scene_ignores_weights(tmp_path):
    (folder := tmp_path / "git").mkdir()
    (folder / "git_target.csv").write_text("id,name,ml_target\n" + "".join(f"{i},n{i},{i % 2}\n" for i in range(12)))
    (folder / "git_edges.csv").write_text("id_1,id_2,weight\n" + "".join(f"{a},{b},{w}\n" for a, b, w in FOLLOWS))
    assert gdviz.run(folder, steps=0).problem.graph.adjacency[0, 1] == 2.5
    scene = {"source": {"kind": "graph", "graph": "folder", "folder": "git"}, "steps": 0}
    (tmp_path / "old.gdviz").write_text(json.dumps({"gdviz": 1, "scene": scene}))
    assert set(gdviz.run(tmp_path / "old.gdviz").problem.graph.adjacency.data) == {1}


def test_bias_is_told_from_variance():
    # Batches of targets with whole neighbourhoods are unbiased. Dropping most neighbours is not, however many targets.
    specs = ["adam:sampler=full", "adam:sampler=full,batch=8", "adam:sampler=node,batch=all,extra=0"]
    result = gdviz.run("communities", sliders={"nodes": 400}, optimizers=specs, steps=8)
    whole, batched, cut = (result.problem.bias_and_spread(run.trace.state_at(8)) for run in result.runs)
    assert whole == (0, 0)
    assert batched[0] < 0.15 * batched[1]
    assert cut[0] == pytest.approx(result.runs[2].trace.extras["error"][8]) and cut[1] < 1e-6 * cut[0]
