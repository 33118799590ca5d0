"""The tables, the two engines that keep them, and how values become rows."""
