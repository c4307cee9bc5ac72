"""Terms and names."""
