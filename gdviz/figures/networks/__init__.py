"""The views of a perceptron."""
