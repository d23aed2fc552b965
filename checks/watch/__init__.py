"""Finding breaks in a table that has no rules. All but `settings` loads numpy, so import late."""
