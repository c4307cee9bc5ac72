"""Deciding one step in its context, and saying what is wrong with it."""
