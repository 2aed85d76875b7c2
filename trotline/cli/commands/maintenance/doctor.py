"""`trotline doctor`: checks what a crawl needs, and says what to do. It repairs nothing."""

import logging
import os
import resource
from collections.abc import Iterator

from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from trotline.agents.renderer.browser.executable import HOW_TO_GET_ONE, NoBrowser, find_browser, has_browser
from trotline.agents.renderer.browser.pool import try_browser
from trotline.cli.commands.maintenance.check_result import CheckResult
from trotline.cli.commands.maintenance.declarations import DoctorArguments
from trotline.cli.commands.maintenance.lost_writes import check_lost_writes
from trotline.cli.commands.maintenance.topic_checks import check_settings
from trotline.cli.config.operator import Operator
from trotline.cli.runtime import interrupts
from trotline.cli.runtime.connection import address_of, count_dead_letters, home_of
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.tables import print_table
from trotline.formatting import counted, size
from trotline.schemas.errors import TrotlineError
from trotline.service import disk
from trotline.service.home import Home
from trotline.service.pipeline import Pipeline
from trotline.streams.kafka.address import Address
from trotline.streams.kafka.admin import TopicLayout, listed
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.local.broker import LocalBroker
from trotline.streams.local.jars import KAFKA_VERSION, cache_folder, jars_folder
from trotline.streams.local.java import OLDEST_JAVA, installed_java, java_version
from trotline.streams.topics import Topic

_COMFORTABLE_FREE_BYTES = 2 << 30
_OPEN_FILES_NEEDED = 1024


def doctor(arguments: DoctorArguments) -> int:
    # The Kafka clients log each retry.
    logging.disable()
    results = list(_run_checks(arguments))
    is_well = all(result.state != "failed" for result in results)
    if arguments.json:
        print_json({"ok": is_well, "checks": [result._asdict() for result in results]})
    else:
        print_table(["check", "state", ""], results)
    return 0 if is_well else 1


def _run_checks(arguments: DoctorArguments) -> Iterator[CheckResult]:
    address = address_of(arguments)
    home = home_of(arguments)
    if arguments.location.broker is None:
        yield _check_java()
        yield _check_jars()
        yield from _check_local_broker(home, address.prefix)
        yield from check_lost_writes(home)
    else:
        yield from interrupts.run(_check_cluster(address))
    yield _check_disk(home)
    yield _check_browser(arguments.operator_options.get("browser", ""))

    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A negative limit means that there is none.
    if 0 <= hard_limit < _OPEN_FILES_NEEDED:
        advice = f"the hard limit is {hard_limit}; raise it to {_OPEN_FILES_NEEDED} or more"
        yield CheckResult("open files", "warning", advice)
    proxy_warning = Operator(arguments).proxy_warning
    if proxy_warning:
        yield CheckResult("proxy", "note", proxy_warning)


def _check_java() -> CheckResult:
    java = installed_java(cache_folder())
    if java:
        return CheckResult("java", "ok", f"version {java_version(java)}, at {java}")
    detail = f"none of version {OLDEST_JAVA} or later; the first run gets one, of about 200 MB"
    return CheckResult("java", "note", detail)


def _check_jars() -> CheckResult:
    try:
        jars = jars_folder()
    except TrotlineError as error:
        return CheckResult("kafka", "failed", str(error))
    if jars.is_dir():
        return CheckResult("kafka", "ok", f"its jars are in {jars}")
    if not disk.is_writable(jars):
        detail = f"cannot write to {cache_folder()}; point XDG_CACHE_HOME elsewhere"
        return CheckResult("kafka", "failed", detail)
    return CheckResult("kafka", "note", f"not downloaded yet; the first run gets version {KAFKA_VERSION}")


def _check_browser(given: str) -> CheckResult:
    """Only --render needs one, so it is a failure only if the operator has named one."""
    if not given and not has_browser(given):
        return CheckResult("browser", "note", f"none, which only --render needs; {HOW_TO_GET_ONE}")
    try:
        version, confinement = interrupts.run(try_browser(given))
    except NoBrowser as error:
        return CheckResult("browser", "failed" if given else "warning", str(error))
    detail = f"{version}, at {find_browser(given)}"
    if confinement.warning:
        return CheckResult("browser", "warning", f"{detail}; {confinement.warning}")
    return CheckResult("browser", "ok", f"{detail}, in its sandbox")


def _check_disk(home: Home) -> CheckResult:
    if not disk.is_writable(home.path):
        return CheckResult("disk", "failed", f"cannot write to {home.path}; choose another --home")
    try:
        if home.exists:
            # Reading the id fails if the home is damaged, or from a newer release.
            _ = home.id
        disk.check_room(home.path)
    except TrotlineError as error:
        return CheckResult("disk", "failed", str(error))

    free_bytes = disk.free_bytes(home.path)
    detail = f"{size(free_bytes)} free for {home.path}"
    if free_bytes < _COMFORTABLE_FREE_BYTES:
        advice = "free some, or let pages expire with `trotline topics --retention fetches=7d`"
        return CheckResult("disk", "warning", f"{detail}; {advice}")
    return CheckResult("disk", "ok", detail)


def _check_local_broker(home: Home, prefix: str) -> list[CheckResult]:
    if not os.access(home.kafka / "node.json", os.R_OK):
        detail = "nothing has run in this home; `trotline crawl` or `trotline up` starts one"
        return [CheckResult("broker", "note", detail)]
    try:
        broker = LocalBroker(home.kafka, print)
        if not broker.is_alive():
            broker.check_ports()
            return [CheckResult("broker", "ok", "stopped; a command starts it when it needs it")]
    except TrotlineError as error:
        return [CheckResult("broker", "failed", str(error))]
    return interrupts.run(_check_cluster(Address(broker.address, prefix)))


async def _check_cluster(address: Address) -> list[CheckResult]:
    results = []
    try:
        async with Cluster(address, TopicLayout(change_nothing=True)) as cluster:
            topic_results = await _check_topics(cluster)
            results = [CheckResult("broker", "ok", f"{address.broker} answers"), *topic_results]
            has_all_topics = all(cluster.admin.has(topic) or topic.spec.is_optional for topic in Topic)
            if has_all_topics:
                results += check_settings(cluster.admin)
                results.append(await _check_clock(cluster))
                results.append(await _check_workers(Pipeline(cluster)))
                results += await _check_dead_letters(cluster)
    except (TrotlineError, KafkaError, OSError) as error:
        results.append(CheckResult("broker", "failed", str(error) or repr(error)))
    return results


async def _check_topics(cluster: Cluster) -> list[CheckResult]:
    admin = cluster.admin
    address = cluster.address
    if not admin.replication_factors:
        detail = f"none has the prefix {address.prefix}; `trotline up` makes them"
        return [CheckResult("topics", "note", detail)]
    missing = [address.name(topic) for topic in Topic if not admin.has(topic)]
    if missing:
        return [CheckResult("topics", "warning", f"{', '.join(missing)} missing; `trotline up` makes them")]

    await admin.read_settings()
    failures = []
    for topic in Topic:
        wrong = admin.wrong_settings(topic)
        if wrong:
            detail = f"{address.name(topic)} may lose data; `trotline up` sets {listed(wrong)}"
            failures.append(CheckResult("topics", "failed", detail))
    if failures:
        return failures

    replication_factor = min(admin.replication_factors.values())
    detail = f"{counted(cluster.partitions, 'partition')}, replication factor {replication_factor}"
    sizes = await admin.sizes()
    if sizes is not None:
        detail += f", {size(sizes.total())} in all"
    return [CheckResult("topics", "ok", detail)]


async def _check_clock(cluster: Cluster) -> CheckResult:
    try:
        await cluster.check_clock()
    except TopicAuthorizationFailedError:
        return CheckResult("clock", "note", "not checked, since this user may not write to the topics")
    except TrotlineError as error:
        return CheckResult("clock", "failed", str(error))
    return CheckResult("clock", "ok", "the broker accepts this machine's time")


async def _check_workers(pipeline: Pipeline) -> CheckResult:
    cluster = pipeline.cluster
    workers = await pipeline.workers()
    if not workers:
        crawls = sum(crawl.state == "running" for crawl in await pipeline.listed())
        seeds = await pipeline.seeds_waiting()
        work = f"{counted(crawls, 'unfinished crawl')} and {counted(seeds, 'seed')}"
        detail = f"none, with {work} waiting; run `trotline up`"
        return CheckResult("workers", "failed" if crawls or seeds else "note", detail)
    if len({(worker.operator_options, worker.logic) for worker in workers}) > 1:
        detail = "their bounds or versions differ; share one --config, and upgrade all"
        return CheckResult("workers", "warning", detail)
    if len(workers) > cluster.partitions:
        detail = f"only {cluster.partitions} of {len(workers)} have a partition; stop the rest"
        return CheckResult("workers", "warning", detail)
    lags = await cluster.group.lags()
    detail = f"{len(workers)} running, {counted(sum(lags.values()), 'message')} behind"
    return CheckResult("workers", "ok", detail)


async def _check_dead_letters(cluster: Cluster) -> list[CheckResult]:
    count = await count_dead_letters(cluster)
    if not count:
        return []
    detail = f"{count:,} so far; {cluster.address.name(Topic.DEAD_LETTERS)} has the reasons"
    return [CheckResult("dead letters", "note", detail)]
