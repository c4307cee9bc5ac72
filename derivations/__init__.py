"""A spell-checker for mathematics."""
