"""What the prose says."""
