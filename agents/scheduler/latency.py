"""Notices that a site has begun to answer more slowly than it used to, which often comes before errors."""

import msgspec

_SLACK_SECONDS = 0.1
_LARGEST_FACTOR = 4.0


class Latency(msgspec.Struct, frozen=True, array_like=True):
    """Seconds from writing a request to the head of its answer."""

    usual: float = 0.0
    recent: float = 0.0

    @property
    def _threshold(self) -> float:
        return 2 * self.usual + _SLACK_SECONDS

    def after(self, seconds: float) -> "Latency":
        if not self.usual:
            return Latency(max(seconds, 0.001), max(seconds, 0.001))
        # One slow page must not be enough, and a site that stays slower becomes the usual in time.
        counted = min(seconds, 2 * max(self._threshold, self.recent))
        usual = self.usual + 0.01 * (min(seconds, self._threshold) - self.usual)
        return Latency(round(max(usual, 0.001), 5), round(self.recent + 0.3 * (counted - self.recent), 5))

    def stretched(self, interval: float) -> float:
        if self.recent <= self._threshold:
            return interval
        return max(interval * min(0.5 + self.recent / self._threshold, _LARGEST_FACTOR), 2 * self.recent)
