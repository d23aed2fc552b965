"""A suite of Great Expectations 0.18 or 1.x, read as Weir's objects."""
