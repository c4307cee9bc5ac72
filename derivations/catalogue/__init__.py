"""Standard models, each with the closed forms that textbooks give."""
