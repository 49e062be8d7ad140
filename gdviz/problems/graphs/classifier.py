"""What the views of a graph need from a problem."""

from abc import abstractmethod

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import Graph
from gdviz.problems.graphs.subgraphs import Subgraph
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Problem
from gdviz.problems.state import State


class ClassifiesNodes(Problem):
    graph: Graph

    @abstractmethod
    def classify(self, weights: Leaves, nodes: Ints) -> tuple[Floats, Floats]:
        """Each node's probability of each class, and its embedding."""

    @abstractmethod
    def subgraph_before(self, state: State) -> tuple[Subgraph, bool]:
        """That of the step which led to the state, or at the start the first step's, and whether all steps have it."""

    @abstractmethod
    def bias_and_spread(self, state: State) -> tuple[float, float]:
        """‖E g − ∇L‖ and √E‖g − E g‖² of the run's sampler there, estimated from many subgraphs, without dropout."""
