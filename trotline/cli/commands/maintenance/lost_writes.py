"""The check of `trotline doctor` for what a power cut has taken from the home's broker."""

import time

from trotline.cli.commands.maintenance.check_result import CheckResult
from trotline.schemas.wire import timestamp
from trotline.service.home import Home
from trotline.service.power_cut import BrokerFiles, describe_loss
from trotline.streams.local.broker import LocalBroker

_WARNING_SECONDS = 24 * 3600


def check_lost_writes(home: Home) -> list[CheckResult]:
    """Returns one result, if there is anything to tell."""
    if not (home.kafka / "data").is_dir():
        return []
    files = BrokerFiles(home.kafka)
    if not LocalBroker(home.kafka, print).is_alive():
        shortened_logs = files.find_loss()
        if shortened_logs is not None:
            advice = "run your `trotline crawl` or `trotline up` again, which requests the lost pages again"
            return [CheckResult("power cut", "failed", f"{describe_loss(shortened_logs)}; {advice}")]

    recovery = files.last_recovery()
    if time.time() - recovery.at < _WARNING_SECONDS:
        detail = f"recovered at {timestamp(recovery.at)}. {recovery.describe()}"
        return [CheckResult("power cut", "warning", detail)]
    return []
