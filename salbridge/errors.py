"""Failures that the user can mend. Each message names the cause and the cure."""


class SalbridgeError(Exception):
    """The base of every error that salbridge raises on purpose."""


class InputError(SalbridgeError, ValueError):
    """An argument, message or file is not what it must be."""


class DeliveryError(SalbridgeError):
    """Something that was sent is not known to be on the bridge's disk."""


class PredictionError(SalbridgeError):
    """A frame that needs an answer cannot get one."""
