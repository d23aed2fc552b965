"""Accounts for pipelines, which belong to a project and to no person."""
