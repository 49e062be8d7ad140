"""The multilayer perceptron, as a model of a table."""
