"""This package holds the Qt application."""
