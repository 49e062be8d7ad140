"""Iterative soft thresholding."""

from gdviz.optim.optimizer import RATE, WEIGHT_DECAY, Family, Optimizer
from gdviz.optim.solvers.proximal import ProximalSolver
from gdviz.problems.problem import HasVariables

OPTIMIZER = Optimizer(
    name="ista",
    title="ISTA",
    about="A gradient step on the smooth part of f, then a soft threshold for its L1 terms. Zeros are exact.",
    settings=(RATE,),
    treatments=(WEIGHT_DECAY,),
    solver=ProximalSolver,
    needs=HasVariables,
    family=Family.GRADIENT,
    rank=20,
)
