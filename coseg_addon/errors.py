"""The one exception that is meant for users to read."""


class CosegError(Exception):
    """Bad input or usage. The message gives the cause and the remedy."""
