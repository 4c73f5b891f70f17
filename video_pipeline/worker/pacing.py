"""When to poll: seldom while a clip cannot be ready, often while it may be, so that slots are not left idle."""

from collections import defaultdict, deque
from statistics import fmean

_SAMPLES = 100
_FEWEST_SAMPLES = 5
# From the quickest clips to the average one. More finds a finished clip sooner, and costs the provider more calls.
_POLLS_TO_AVERAGE = 7


class Pacing:
    """Learns each kind of clip's generation time from those that this worker saw finish."""

    def __init__(self) -> None:
        self._seconds: dict[object, deque[float]] = defaultdict(lambda: deque(maxlen=_SAMPLES))
        self._rhythms: dict[object, tuple[float, float]] = {}

    def observe(self, kind: object, seconds: float) -> None:
        self._seconds[kind].append(seconds)
        self._rhythms.pop(kind, None)

    def next_poll_in(self, kind: object, age: float, shortest: float) -> float:
        if len(self._seconds[kind]) < _FEWEST_SAMPLES:
            return max(shortest, age / 5)
        if kind not in self._rhythms:
            seconds = sorted(self._seconds[kind])
            # We see only upper bounds, so start early enough to notice when the model gets faster.
            first = 0.85 * seconds[len(seconds) // 20]
            self._rhythms[kind] = first, (fmean(seconds) - first) / _POLLS_TO_AVERAGE
        first, interval = self._rhythms[kind]
        return max(shortest, first - age, interval, age / 25)
