"""Use cases, one transaction each, and all SQL."""
