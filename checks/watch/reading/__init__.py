"""What to read of a table, and the statements that turn its days into totals."""
