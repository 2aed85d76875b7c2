"""How a chain of redirects remembers the URLs that it has been through."""

from trotline.agents.web.urls import split
from trotline.schemas.wire import digest


def redirect_hop(url: str) -> str:
    """Returns what stands for this URL in `DiscoveryPath.hops`."""
    return digest(split(url).key, size=4)
