"""Fits a model to good units."""
