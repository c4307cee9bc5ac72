"""Equations and inequalities that follow from the one before, on the way to a solution."""
