"""The ways in which a case can end badly. They must stay apart, because each blames someone else."""


class SubjectError(AssertionError):
    """The subject misbehaved: it crashed, hung or broke an invariant. The case fails."""

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause or message
        """The message without any unrelated log lines. A known defect must name something in here."""


class BrokenSubjectError(SubjectError):
    """The subject crashed or broke an invariant, which fails the case whatever the case asserted."""


class MissingFeatureError(Exception):
    """The subject or the provider lacks what the case is about. The case is skipped."""


class HarnessError(Exception):
    """The harness or its cluster broke, so the case says nothing about the subject."""


class InputError(HarnessError):
    """An option or a file is wrong. The message says how, and is shown without a traceback."""


class CaseError(HarnessError):
    """The case itself has a mistake, such as a misspelt flag, so it says nothing about the subject."""
