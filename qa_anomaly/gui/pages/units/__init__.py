"""The Units page lists every unit, and those on hold."""
