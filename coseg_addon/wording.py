"""Small pieces of English."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def cause_of(error: Exception, name: str) -> str:
    """The error's message, without the shape's name that it may start with."""
    return str(error).removeprefix(f"{name}: ")


def percent(share: float) -> str:
    """Never "0%" for something."""
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
