"""The Trends page: control charts, capability and drift."""
