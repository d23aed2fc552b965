"""A suite of Great Expectations 0.18 or 1.x, read as Weir's objects.

Each expectation has a function that takes its arguments, and gives a rule with the verdict which
Great Expectations gives on a database. `is_old` is for a suite of 0.18 or before.
"""
