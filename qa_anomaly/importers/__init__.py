"""From a file, to a grid of text, to units and problems."""
