"""From good units to a model."""
