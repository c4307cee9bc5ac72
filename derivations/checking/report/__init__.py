"""What a run of the checker found, and the formats in which it is shown."""
