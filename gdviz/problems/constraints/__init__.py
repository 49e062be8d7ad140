"""A formula's constraints: the feasible set, projections onto it, and the conditions that an optimum meets."""
