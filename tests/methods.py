"""For the tests that loop over every method."""

from gdviz.optim.catalogue import find_optimizer


def is_exact(name):
    return find_optimizer(name, {}).is_exact


def spec_of(name, settings):
    """The solvers that size their own steps take none of a rule's settings, and the proximal ones only the rate."""
    if is_exact(name):
        return name
    return f"{name}:{settings if find_optimizer(name, {}).text else settings.partition(',')[0]}"
