"""Errors whose message is one line for the user, naming the cause."""

from collections.abc import Iterable


class BandtrackError(Exception):
    """Something that the user can put right, such as a missing tool or an unusable board."""


class InputError(BandtrackError, ValueError):
    """A file, frame, box or option that cannot be used."""


def some(names: Iterable[str], limit: int = 6) -> str:
    """The first few names, for a message."""
    listed = list(names)
    return ", ".join(listed[:limit]) + ", ..." * (len(listed) > limit)
