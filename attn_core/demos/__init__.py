"""The lessons' examples and experiments, built from the textbook's functions."""
