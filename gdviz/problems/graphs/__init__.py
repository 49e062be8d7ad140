"""A graph convolutional network: graphs, their files, the model and its samplers."""
