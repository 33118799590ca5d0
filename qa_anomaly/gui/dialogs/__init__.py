"""Each dialog has its own module."""
