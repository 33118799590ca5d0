"""Statistics on plain arrays, with no knowledge of plans, projects or files."""
