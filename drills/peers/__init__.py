"""Runs the same checks with Weir and with the tool that they were written for."""
