"""A dbt project's manifest, read as Weir's objects."""
