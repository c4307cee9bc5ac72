"""Running a derived scheme: its own updates, in NumPy. Nothing here knows a model."""
