"""Checks in SodaCL, the language of Soda Core 3, read as Weir's objects."""
