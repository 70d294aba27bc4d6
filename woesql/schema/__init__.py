"""The immutable data types of a model, and the files that store them."""
