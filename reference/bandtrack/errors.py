"""Errors whose message is one line for the user, naming the cause."""


class BandtrackError(Exception):
    """Something that the user can put right, such as a missing tool or an unusable board."""


class InputError(BandtrackError, ValueError):
    """A file, frame, box or option that cannot be used."""
