"""Constraints and L1 terms: the parts of a problem that a step meets by projecting or thresholding."""
