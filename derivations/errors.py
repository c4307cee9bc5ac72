"""The errors that are the user's to fix. The command prints them without a traceback."""


class InputError(ValueError):
    """A file, model, table or option cannot be used. The message names the place and the cause."""
