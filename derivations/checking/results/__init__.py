"""Stated posteriors, solutions and theorems."""
