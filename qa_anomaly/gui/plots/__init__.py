"""Plots. They draw the arrays that they are given and do no statistics."""
