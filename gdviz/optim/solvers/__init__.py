"""The solvers, a file each. One that sets `OPTIMIZER` is offered by that name."""
