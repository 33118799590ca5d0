"""Questions that an engineer asks of the units, and of a model before approving it."""
