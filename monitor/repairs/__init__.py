"""Moving rules to a table or a column that was renamed, with their history."""
