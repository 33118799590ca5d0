"""The Trends page shows control charts, capability and process changes."""
