"""Generates the parts of the package that follow from the protos."""
