"""Linear, logistic and typed models of a table, and their gradient estimators."""
