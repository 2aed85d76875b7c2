"""Handles the response to a request that a page in a browser has made. The page has its own copy of it."""

from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.throttle import update_throttle
from trotline.agents.scheduler.state.site_queue import InFlightRequest


def handle_resource(context: VerdictContext, request: InFlightRequest) -> None:
    assert request.resource
    resource = request.resource.request.resource
    context.queue.frontier.finish_pending_work()
    failure = context.verdict.exchange.failure
    # A server may hold such a request on purpose, until it has news.
    if resource.kind == "data" and failure and failure.kind == "timeout":
        return
    update_throttle(context.tx, context.site, context.queue, context.verdict, is_retry=resource.is_retry)
