"""The ways in which a case can end badly. They must stay apart, because each blames someone else."""


class SubjectError(AssertionError):
    """The subject misbehaved: it crashed, hung or broke an invariant. The case fails."""


class MissingFeatureError(Exception):
    """The subject or the provider lacks what the case is about. The case is skipped."""


class HarnessError(Exception):
    """The harness or its cluster broke, so the case says nothing about the subject."""


class InputError(HarnessError):
    """An option or a file is wrong. The message says how, and is shown without a traceback."""
