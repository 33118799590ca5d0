"""Plans as people type, paste and edit them."""
