"""The use cases of a project, each in one transaction. All SQL is in this package."""
