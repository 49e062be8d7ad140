"""For the tests that loop over every method."""

from gdviz.optim.catalogue import find_optimizer


def is_exact(name):
    return find_optimizer(name, {}).is_exact


def spec_of(name, settings):
    """The solvers that size their own steps take none of a rule's settings."""
    return name if is_exact(name) else f"{name}:{settings}"
