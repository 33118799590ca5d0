"""Reads a file into a grid of text, then into a table of named columns, and then into units and problems."""
