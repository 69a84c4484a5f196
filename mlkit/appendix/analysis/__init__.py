"""Fit the models once, and keep every number that the pages need as plain tables."""
