from enum import Enum, auto


class Fault(Enum):
    """Each strikes at the next request of its own kind."""

    # A submit that is not billed.
    BAD_KEY = auto()
    NO_CREDIT = auto()
    RATE_LIMITED = auto()
    ERROR_BEFORE_BILLING = auto()
    ERROR_INSIDE_200 = auto()
    # A submit that is billed, though its sender cannot tell.
    LOST_REPLY = auto()
    ERROR_AFTER_BILLING = auto()
    NOT_JSON = auto()
    # A job that is accepted, fails and is refunded.
    GENERATION_FAILED = auto()
    # One poll.
    POLL_ERROR = auto()
    DONE_WITHOUT_VIDEO = auto()
    # One download.
    EXPIRED_OUTPUT = auto()
    """The link stays dead, and the next poll gives another."""
    BROKEN_DOWNLOAD = auto()
    """The connection closes halfway."""
    TRUNCATED_VIDEO = auto()
    """Half the file, under a Content-Length that agrees with it."""
    CORRUPT_VIDEO = auto()
    # One reading of the job list, however many pages it has.
    LIST_ERROR = auto()
