"""Small edits that make a row true."""
