"""The plots draw the arrays that they are given, and compute no statistics."""
