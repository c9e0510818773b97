"""The errors that Pilotage raises on purpose."""


class InputError(ValueError):
    """Bad files, tables or settings. The message names the cause; the command exits with 2."""
