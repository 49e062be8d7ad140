"""A graph from a file of nodes and a file of edges, and perhaps split.csv."""

import re
from collections.abc import Container, Sequence
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.errors import InputError, unknown
from gdviz.files import Progress, unwatched
from gdviz.notation import listed, natural_key
from gdviz.problems.graphs.graph import (
    MAX_NODES,
    UNLABELLED,
    Graph,
    Sparse,
    Split,
    adjacency_of,
    one_hot,
    seeded_split,
    sparse,
)
from gdviz.problems.tables.reading import read_cells
from gdviz.problems.tables.types import MISSING_TEXT, line_error, made_up_name, quoted

if TYPE_CHECKING:
    from gdviz.problems.tables.cells import Cells

MAX_CLASSES = 256
_CELLS_AT_ONCE = 500_000
_LARGEST_FEATURE = 1e100
# Headings, the likeliest first.
_IDS = ("id", "node", "nodeid", "paperid", "name")
_LABELS = ("label", "class", "classlabel", "labels", "target", "category", "community", "group", "club", "mltarget")
_TAILS = ("source", "src", "from", "node1", "id1", "u", "fromnodeid")
_HEADS = ("target", "dst", "to", "node2", "id2", "v", "tonodeid")
_WEIGHTS = ("weight", "weights", "edgeweight", "w", "strength")
_SPLITS = ("split", "set")
_MISSING = frozenset((*MISSING_TEXT, "-", "unlabelled", "unlabeled"))
_PARTS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("val", "valid", "validation", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
    **dict.fromkeys((*_MISSING, "none", "unused"), -1),
}
_NODE_FILE = re.compile(r".*(node|vertex|vertices|target|label).*\.(csv|tsv|txt)|.*\.nodes")
_EDGE_FILE = re.compile(r".*(edge|link).*\.(csv|tsv|txt)|.*\.(edges|edgelist)")
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")


class GraphFiles(NamedTuple):
    nodes: Path
    edges: Path
    split: Path | None


class Columns(NamedTuple):
    """By name, or by number from 1. gdviz chooses those that are empty."""

    id: str = ""
    label: str = ""
    edges: tuple[str, ...] = ()
    """An edge's two ends, and perhaps its weight."""
    is_weighted: bool = True
    lenient: bool = False
    """As version 1 scenes read them: a row of totals is a node, and a column such as 1 234 is no feature."""


class _Edges(NamedTuple):
    ends: Ints
    weights: Floats | None = None
    weight_column: str = ""
    left_out: int = 0
    unused: Sequence[str] = ()


def find_files(folder: Path) -> GraphFiles:
    try:
        named = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.name[0] != "." and path.is_file()}
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    pairs = [(name, name.removesuffix("content") + "cites") for name in named if name.endswith(".content")]
    pairs.append(("nodes.csv", "edges.csv"))
    whole = [(named[nodes], named[edges]) for nodes, edges in pairs if nodes in named and edges in named]
    if len(whole) > 1:
        raise InputError(
            f"{folder.name} holds both {whole[0][0].name} and {whole[1][0].name}. Keep one graph a folder."
        )
    if whole:
        return GraphFiles(*whole[0], named.get("split.csv"))
    nodes, edges = ([path for name, path in named.items() if kind.fullmatch(name)] for kind in (_NODE_FILE, _EDGE_FILE))
    if len(nodes := [path for path in nodes if path not in edges]) == len(edges) == 1:
        return GraphFiles(nodes[0], edges[0], named.get("split.csv"))
    for one, other in (*pairs, *(pair[::-1] for pair in pairs)):
        if one in named:
            raise InputError(f"The folder {folder.name} has {named[one].name}, but {other} is missing.")
    raise InputError(
        f"The folder {folder.name} holds no graph. It needs NAME.content with NAME.cites, or nodes.csv with edges.csv. "
        "For other names, open the node file with --edges, or in the window choose File, Open a graph's files."
    )


def read_graph(files: GraphFiles, seed: int, progress: Progress, columns: Columns = Columns()) -> Graph:  # noqa: B008
    """`seed` splits the nodes if no file does."""
    cells = _node_cells(files.nodes, lambda share: progress(0.7 * share), columns)
    identity = _chosen(cells, columns.id) if columns.id else _column(cells, _IDS, 0)
    label = _chosen(cells, columns.label) if columns.label else _column(cells, _LABELS, len(cells.names) - 1)
    if identity == label:
        raise InputError(f"{cells.name} needs a column of ids and a column of labels. Head them id and label.")
    nodes = _Nodes(cells, identity)
    labels, classes = _labels(cells, label, bool(columns.label))
    others = [each for each in range(len(cells.names)) if each not in (identity, label)]
    features, ignored = _features(cells, others, columns.lenient)
    edges = _edges(files.edges, nodes, columns, lambda share: progress(0.7 + 0.3 * share))
    if not columns.lenient:
        _refuse_totals(cells, nodes, edges)
    split = _split(files.split, nodes, labels) if files.split else seeded_split(labels, seed, train=0.6, val=0.2)
    adjacency, name = adjacency_of(edges.ends, len(labels), edges.weights), files.nodes.parent.name
    notes = (*ignored, *edges.unused), edges.left_out, edges.weight_column
    return Graph(name, nodes.ids, adjacency, features, labels, classes, split, *notes)


def column_names(path: Path) -> tuple[str, ...]:
    """To choose from. They are the first row's cells, whether or not that is a header."""
    return read_cells(path, True).names


class _Nodes:
    """Ids are text, so 7 and 007 are two nodes."""

    def __init__(self, cells: "Cells", column: int) -> None:
        if not 0 < len(cells.lines) <= MAX_NODES:
            count = f"{len(cells.lines):,} nodes, past the limit of {MAX_NODES:,}" if len(cells.lines) else "no nodes"
            raise InputError(f"{cells.name} has {count}.")
        self.file, self.ids = cells.name, _words(cells, column)
        self.index: dict[str, int] = {}
        for row, each in enumerate(self.ids):
            first = self.index.setdefault(each, row)
            if first != row or not each:
                cause = (
                    f"the node {quoted(each)} is already on line {cells.lines[first]}." if each else "no id is given."
                )
                raise line_error(cells.name, int(cells.lines[row]), cause)

    def named_in(self, cells: "Cells", columns: Sequence[int], may_be_unknown: bool = False) -> Ints:
        """With `may_be_unknown`, such a node is -1, as long as some row has none."""
        texts = [_words(cells, column) for column in columns]
        found = np.column_stack([np.fromiter(map(self.index.get, each, repeat(-1)), int, len(each)) for each in texts])
        is_fault = found < 0
        if may_be_unknown and not is_fault.any(axis=1).all():
            self._refuse_slips(cells, texts, is_fault)
            is_fault &= np.column_stack([np.array(each, dtype=object) == "" for each in texts])
        for row, column in np.argwhere(is_fault)[:1]:
            text = texts[column][row]
            cause = f"unknown node {quoted(text)}: it is not in {self.file}." if text else "a node is missing."
            raise line_error(cells.name, int(cells.lines[row]), cause)
        return found

    def _refuse_slips(self, cells: "Cells", texts: list[list[str]], is_unknown: Mask) -> None:
        """Left out as edges to unknown nodes, these would quietly make another graph."""
        places = np.argwhere(is_unknown).tolist()
        alike = {_loosely(each): each for each in self.ids} if places else {}
        for row, column in places:
            line, text = int(cells.lines[row]), texts[column][row]
            if text and (meant := alike.get(_loosely(text))):
                cause = f"the node {quoted(text)} is not in {self.file}, but {quoted(meant)} is. Spell them alike."
                raise line_error(cells.name, line, cause)
            if text.lower() in _TAILS and texts[-1][row].lower() in _HEADS and is_unknown[row].all():
                raise line_error(cells.name, line, "this is a header below the first line. Keep one, at the top.")


def _loosely(name: str) -> str:
    """Without what typing or a spreadsheet may change."""
    return re.sub(r"\.0*$", "", normalize("NFKC", " ".join(name.split())).casefold())


def _refuse_totals(cells: "Cells", nodes: _Nodes, edges: _Edges) -> None:
    from gdviz.problems.tables.totals import is_total

    if is_total(last := nodes.ids[-1]) and not (edges.ends == len(nodes.ids) - 1).any():
        cause = f"this row is labelled {quoted(last)}, and has no edges. Delete it, or move it up if it is a node."
        raise line_error(cells.name, int(cells.lines[-1]), cause)


def _words(cells: "Cells", column: int) -> list[str]:
    """An accent may be stored with its letter or after it, depending on who wrote the file."""
    return [normalize("NFC", each) for each in cells.text(column)]


def _column(cells: "Cells", headings: Sequence[str], otherwise: int) -> int:
    names = [re.sub(r"[\W_]", "", name.lower()) for name in cells.names]
    return next((names.index(heading) for heading in headings if heading in names), otherwise)


def _chosen(cells: "Cells", name: str) -> int:
    names = [each.casefold() for each in cells.names]
    if name.casefold() in names:
        return cells.names.index(name) if name in cells.names else names.index(name.casefold())
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise unknown(f"column of {cells.name}", name, cells.names[:40])


def _has_heading(cells: "Cells", *headings: str) -> bool:
    return _column(cells, headings, -1) >= 0


def _node_cells(path: Path, progress: Progress, columns: Columns) -> "Cells":
    """The first row of nodes.csv is its header, unless it reads like a node."""
    if path.suffix.lower() == ".content":
        return read_cells(path, False, progress)
    cells = read_cells(path, True, progress)
    is_named = any(name in cells.names and not name.isdecimal() for name in (columns.id, columns.label))
    is_a_node = not (is_named or _has_heading(cells, *_IDS, *_LABELS)) and (
        _NUMBER.fullmatch(cells.names[0])
        or cells.names[-1] in cells.text(-1)
        or (len(cells.names) > 2 and all(map(_NUMBER.fullmatch, cells.names[1:-1])))
    )
    return read_cells(path, False, progress) if is_a_node else cells


def _cells_about(path: Path, known: Container[str], headings: Sequence[str], progress: Progress) -> "Cells":
    """The first row is a header if it has a usual heading, or in a CSV file if it has no id and no number."""
    cells = read_cells(path, True, progress)
    names = cells.names[:2]
    is_header = not all(name in known for name in names) and _has_heading(cells, *headings)
    may_be_header = path.suffix.lower() == ".csv" and not any(
        name in known or _NUMBER.fullmatch(name) for name in names
    )
    cells = cells if is_header or may_be_header else read_cells(path, False, progress)
    if len(cells.names) < 2:
        raise InputError(f"{cells.name} needs two columns, and has one.")
    return cells


def _labels(cells: "Cells", column: int, is_chosen: bool) -> tuple[Ints, tuple[str, ...]]:
    # A data frame writes whole labels as 1.0 once one of them is missing.
    texts = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", each) for each in _words(cells, column)]
    classes = sorted((each for each in set(texts) if each.lower() not in _MISSING), key=natural_key)
    where = f"The labels of {cells.name}, in {quoted(cells.names[column])},"
    if len(classes) < 2:
        raise InputError(f"{where} name {'one class' if classes else 'no class'}. A classifier needs two or more.")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{where} name {len(classes):,} classes, past the limit of {MAX_CLASSES}.")
    fraction = next((each for each in classes if re.fullmatch(r"-?\d*[.,]\d+", each)), None)
    if fraction and not is_chosen and not _has_heading(cells, *_LABELS):
        raise InputError(f"{where} look like measurements, such as {fraction}. Head the column of classes label.")
    _refuse_look_alikes(cells, texts, classes)
    index = {name: place for place, name in enumerate(classes)}
    return np.array([index.get(each, UNLABELLED) for each in texts]), tuple(classes)


def _refuse_look_alikes(cells: "Cells", texts: list[str], classes: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in sorted(classes, key=texts.index):
        first = seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name and len(name) > 1:
            cause = f"the label {quoted(name)} is nearly {quoted(first)}. Spell them alike, or rename one."
            raise line_error(cells.name, int(cells.lines[texts.index(name)]), cause)


def _features(cells: "Cells", columns: list[int], lenient: bool) -> tuple[Sparse, list[str]]:
    ignored = [each for each in columns if not _is_feature(cells, each, lenient)]
    columns = [each for each in columns if each not in ignored]
    if not columns:
        return one_hot(len(cells.lines)), [cells.names[each] for each in ignored]
    from scipy.sparse import hstack

    # A few columns at a time, since a bag of words is a hundred times larger while it is dense.
    width = max(1, _CELLS_AT_ONCE // len(cells.lines))
    blocks = [_block(cells, columns[first : first + width]) for first in range(0, len(columns), width)]
    return hstack(blocks, format="csr"), [cells.names[each] for each in ignored]


def _block(cells: "Cells", columns: list[int]) -> Sparse:
    matrix = cells.numbers(columns)
    for row, column in np.argwhere(~(np.abs(matrix) < _LARGEST_FEATURE))[:1]:
        fault = "is missing. Write 0 if it is absent" if np.isnan(matrix[row, column]) else "is past the limit of 1e100"
        raise line_error(
            cells.name, int(cells.lines[row]), f"the feature {quoted(cells.names[columns[column]])} {fault}."
        )
    return sparse(matrix)


def _is_feature(cells: "Cells", column: int, lenient: bool) -> bool:
    """Not a data frame's unnamed index, and not a column without a single number, such as names."""
    from gdviz.problems.tables.spelling import is_number

    if column == 0 and cells.names[0] == made_up_name(0):
        return False
    return not cells.has_header or any(
        _NUMBER.fullmatch(each) or (not lenient and is_number(each)) for each in cells.text(column)
    )


def _edges(path: Path, nodes: _Nodes, columns: Columns, progress: Progress) -> _Edges:
    if not path.stat().st_size:
        return _Edges(np.zeros((0, 2), dtype=int))
    if len(columns.edges) not in (0, 2, 3):
        raise InputError(f"An edge has two columns for its ends, and perhaps a weight, not {listed(columns.edges)}.")
    named = [re.sub(r"[\W_]", "", name.lower()) for name in columns.edges if not name.isdecimal()]
    cells = _cells_about(path, nodes.index, (*named, *_TAILS, *_HEADS), progress)
    chosen = [_chosen(cells, name) for name in columns.edges] or _edge_columns(cells)
    chosen = chosen if columns.is_weighted else chosen[:2]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"The ends and the weight of an edge must be different columns of {cells.name}.")
    unused = [f"{name} of {cells.name}" for column, name in enumerate(cells.names) if column not in chosen]
    ends = nodes.named_in(cells, chosen[:2], may_be_unknown=True)
    known = (ends >= 0).all(axis=1)
    edges = _Edges(ends[known], left_out=int((~known).sum()), unused=unused)
    if len(chosen) == 2:
        return edges
    weights = cells.numbers(chosen[2:])[:, 0]
    for row in np.flatnonzero(~((weights >= 0) & (weights < _LARGEST_FEATURE)))[:1]:
        fault = "missing" if np.isnan(weights[row]) else "negative" if weights[row] < 0 else "past the limit of 1e100"
        raise line_error(cells.name, int(cells.lines[row]), f"the weight is {fault}. To use none, set weighted=no.")
    return edges._replace(weights=weights[known], weight_column=cells.names[chosen[2]])


def _edge_columns(cells: "Cells") -> list[int]:
    ends = _column(cells, _TAILS, -1), _column(cells, _HEADS, -1)
    ends = ends if min(ends) >= 0 else _first_two(cells)
    is_third = not cells.has_header and len(cells.names) == 3 and all(map(_NUMBER.fullmatch, cells.text(2)[:100]))
    weight = 2 if is_third else _column(cells, _WEIGHTS, -1)
    return [*ends, weight] if weight >= 0 and weight not in ends else [*ends]


def _first_two(cells: "Cells") -> tuple[int, int]:
    has_index = cells.has_header and len(cells.names) > 2 and cells.names[0] == made_up_name(0)
    return (1, 2) if has_index else (0, 1)


def _split(path: Path, nodes: _Nodes, labels: Ints) -> Split:
    """A node that is not listed, or has no label, only passes messages."""
    cells = _cells_about(path, nodes.index, (*_IDS, *_SPLITS), unwatched)
    first, second = _first_two(cells)
    listed = nodes.named_in(cells, [_column(cells, _IDS, first)])[:, 0].tolist()
    words = cells.text(_column(cells, _SPLITS, second))
    given: dict[int, int] = {}
    for node, word, line in zip(listed, words, cells.lines.tolist(), strict=True):
        if (part := _PARTS.get(word.lower())) is None:
            raise line_error(cells.name, line, f"the split must be train, val or test, not {quoted(word)}.")
        if given.setdefault(node, part) != part:
            raise line_error(cells.name, line, f"the node {quoted(nodes.ids[node])} is already in another split.")
    parts = np.full(len(labels), -1)
    parts[list(given)] = list(given.values())
    split = Split(*(np.flatnonzero((parts == part) & (labels != UNLABELLED)) for part in range(3)))
    if not len(split.train):
        raise InputError(f"{cells.name} puts no labelled node in train.")
    return split
