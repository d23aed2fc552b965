"""Runs that follow a quick run: over its connection, and into the store in its transaction."""
