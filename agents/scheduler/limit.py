"""A memory of the rate that a site refused, which keeps the gears from climbing back into its limit.

Refusals that follow one another are one episode. The first episode teaches nothing, since it may be chance.
From the second on, the site has shown how many requests it granted between the two, and the interval is
kept a little above that. While nothing is refused it shrinks again: slowly at first, and ever faster.

A 503 may be a limit or a fault. When slowing down has not made 503s stop, they are no longer learnt from.
"""

import msgspec
from msgspec.structs import replace

_MARGIN = 1.03
_LARGEST_STEP = 1.4  # a site that waited for us in between would have granted more than it seems to
_USUAL_BURST = 6
_QUIET_REQUESTS = 200  # before probing starts
_PROBE = 0.00002
_DOUBTS = 3
_SHORT_RUN = 8


class Limit(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    interval: float = 0.0
    set_to: float = 0.0  # the interval before probing
    refused_at: float = 0.0  # when the last episode began
    refusals: int = 0  # in it
    served: int = 0  # since then
    served_at_pace: int = 0  # of those, since the gear last changed
    doubts: int = 0  # 503s in a row that came although we had slowed down

    def succeeded(self, *, shifted: bool) -> "Limit":
        if not self.refused_at:
            return self
        served = self.served + 1
        shrink = min(_PROBE * (served / _QUIET_REQUESTS) ** 3, 0.02) if served > _QUIET_REQUESTS else 0.0
        interval = self.interval * (1 - shrink) if self.interval > 0.001 else 0.0
        return replace(
            self, interval=interval, served=served, served_at_pace=0 if shifted else self.served_at_pace + 1
        )

    def refused(self, at: float, tried: float, *, certain: bool) -> "Limit":
        """`tried` is the interval that was refused. `certain` says that the site gave a limit as why."""
        if not self.refused_at:
            return Limit(refused_at=at, refusals=1)
        if not self.served:
            return replace(self, refusals=self.refusals + 1)
        doubts = 0
        if not certain and self.refusals == 1 and self.served > _SHORT_RUN:
            probing = self.interval < self.set_to / _MARGIN
            doubts = self.doubts + (not probing)
        elif not certain:
            doubts = max(self.doubts - 1, 0)
        if doubts >= _DOUBTS:
            return Limit(refused_at=at, refusals=1, doubts=min(doubts, 2 * _DOUBTS))
        granted = (at - self.refused_at) / self.served
        # The longer a pace was borne, the nearer it is to the limit. That does not hold for a site that
        # counts in long windows, which shows by refusing several times in a row.
        step = 1 + _USUAL_BURST / max(self.served_at_pace, 1) if self.refusals == 1 else _LARGEST_STEP
        interval = min(granted, tried * min(step, _LARGEST_STEP)) * _MARGIN
        return Limit(interval=interval, set_to=interval, refused_at=at, refusals=1, doubts=doubts)
