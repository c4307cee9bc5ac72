"""Models with several plates, together with numbers."""
