"""The Units page: every unit, and the holds."""
