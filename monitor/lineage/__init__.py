"""What feeds what: tables, views, queries and dbt's exposures."""
