"""Guessing keys and pairs of columns from the first rows of two tables."""
