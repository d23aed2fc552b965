"""Putting a cause into words, with its chart and its rows."""
