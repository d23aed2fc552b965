"""Suspending, resuming, running, copying, changing or deleting many rules at once."""
