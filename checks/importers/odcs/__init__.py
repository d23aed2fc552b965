"""A contract in the Open Data Contract Standard, version 3, read as Weir's objects."""
