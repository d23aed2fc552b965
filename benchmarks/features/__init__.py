"""What each feature costs from end to end, and how that grows with its input."""
