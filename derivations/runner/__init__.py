"""Holds only a name that users may have stored."""
