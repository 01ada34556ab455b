"""The error that the `attn-course` command reports without a traceback."""


class InputError(Exception):
    """Input that cannot be used. The message names the cause and the way out."""
