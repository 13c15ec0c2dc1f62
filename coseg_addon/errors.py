"""The one exception that is meant for users to read."""

from collections.abc import Iterator
from contextlib import contextmanager

from .wording import cause_of


class CosegError(Exception):
    """Bad input or usage. The message gives the cause and the remedy."""


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    """Start the message of any CosegError with the shape's name, once."""
    try:
        yield
    except CosegError as error:
        raise CosegError(f"{name}: {cause_of(error, name)}") from None
