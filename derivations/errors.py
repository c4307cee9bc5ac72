"""The errors that pass between the layers."""


class InputError(ValueError):
    """A file, model, table or option cannot be used. The message names the place and the cause.

    It is the user's to fix, so the command prints it without a traceback.
    """


class OutOfTime(BaseException):
    """Raised inside a worker when a step has used its time. The message names the limit.

    Like `KeyboardInterrupt` it can arrive anywhere, so `except Exception` must not swallow it.
    """
