"""Watching whole schemas, with no rules written."""
