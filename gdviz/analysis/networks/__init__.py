"""What is worked out about a perceptron: its units at a step, and backpropagation with numbers."""
