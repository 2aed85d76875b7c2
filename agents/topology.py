"""The pipeline: each stage, with the topics that it reads and writes and the tables that it keeps.

Every worker runs every stage. `python -m scripts.diagrams` draws the diagram in docs/architecture.md from
this list. To add a stage, declare its topic in `streams/topics.py`, write its agent, and list it here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from trotline.agents.baselines import supply_baselines
from trotline.agents.coordinator.coordinator import COORDINATED_CRAWLS, CRAWL_IDS, ORPHANED_PROGRESS
from trotline.agents.coordinator.crawl_state import CRAWLS
from trotline.agents.coordinator.seed_offsets import SEED_OFFSETS, SEED_TIMES
from trotline.agents.fetcher.agent import Fetcher
from trotline.agents.intake.agent import IntakeAgent
from trotline.agents.partition.agent import PartitionAgent
from trotline.agents.partition.purge import PURGES
from trotline.agents.partition.task import CHECKPOINT
from trotline.agents.reader.agent import ReaderAgent
from trotline.agents.reader.readers import Readers
from trotline.agents.reader.unread import UnreadFetches
from trotline.agents.renderer.agent import Renderer
from trotline.agents.repairer.agent import repair_drifts
from trotline.agents.scheduler.frontier.crawl_url import CRAWL_URLS
from trotline.agents.scheduler.frontier.directories import DIRECTORIES, DIRECTORY_QUEUE, URL_QUEUE
from trotline.agents.scheduler.frontier.exploration import EXPLORATION_QUEUE
from trotline.agents.scheduler.frontier.failures import FAILURES, HELD_FAILURES
from trotline.agents.scheduler.frontier.frontier import RETRY_QUEUE, TOO_DEEP_QUEUE
from trotline.agents.scheduler.frontier.outlinks import OUTLINKS
from trotline.agents.scheduler.frontier.schedule import GROUP_HISTORIES, PLANS, SCHEDULE
from trotline.agents.scheduler.frontier.seeds import ARRIVED_SEEDS, REDIRECT_TARGETS
from trotline.agents.scheduler.frontier.visits import VISITS
from trotline.agents.scheduler.handlers.labels import LABELS_APPLIED
from trotline.agents.scheduler.politeness.robots import ROBOTS
from trotline.agents.scheduler.politeness.throttle import THROTTLES
from trotline.agents.scheduler.quality.drift import DRIFT_DETECTORS
from trotline.agents.scheduler.quality.duplicates import (
    BANDS,
    NEWEST_TEXTS,
    TEXTS,
    UNDATED_TEXTS,
    UNRECORDED_BANDS,
    UNRECORDED_TEXTS,
)
from trotline.agents.scheduler.quality.render_trials import RENDER_TRIALS
from trotline.agents.scheduler.scoring.link_context import CONTEXT_REWARDS, CONTEXT_URLS
from trotline.agents.scheduler.state.crawl_partition import ACTIVE_CRAWLS, PARTITION_BUDGETS
from trotline.agents.scheduler.state.departures import DEPARTURES
from trotline.agents.scheduler.state.last_tries import LAST_TRIES
from trotline.agents.scheduler.state.link_backlog import LINK_BACKLOG
from trotline.agents.scheduler.state.paging import PAGERS, PUBLISHED_DATES
from trotline.agents.scheduler.state.renders import QUEUED_RENDERS, WAITING_RENDERS
from trotline.agents.scheduler.state.reserve_sites import RESERVE_SITES
from trotline.agents.scheduler.state.robots_requests import ROBOTS_REQUEST_QUEUE
from trotline.agents.scheduler.state.site_queue import BUSY_SITES, SITE_QUEUES
from trotline.agents.scheduler.state.stopped_urls import STOPPED_URLS
from trotline.agents.transaction import ALREADY_PUBLISHED
from trotline.schemas.access import Access
from trotline.schemas.control import Worker
from trotline.streams.engine.app import App, Handler
from trotline.streams.kafka.control_log import ControlLog
from trotline.streams.process.tasks import spawn
from trotline.streams.state.tables import Table
from trotline.streams.topics import Topic


@dataclass(frozen=True)
class WorkerContext:
    """What the agents of one worker are built from."""

    app: App
    readers: Readers
    unread: UnreadFetches
    renderer: Renderer
    partition_agent: PartitionAgent


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    job: str
    # The topics that Faust delivers to the stage's agent, and what makes the function that takes each batch.
    inputs: tuple[Topic, ...] = ()
    handler: Callable[[WorkerContext], Handler] | None = None
    # A stage that is not a Faust agent gets its work from this stage or topic instead.
    driven_by: "Stage | Topic | None" = None
    # Any stage may also write to the dead letters.
    outputs: tuple[Topic, ...]
    tables: tuple[Table[Any], ...] = ()


INTAKE = Stage(
    name="intake",
    job="Checks each seed, and passes it to its crawl's coordinator.",
    inputs=(Topic.SEEDS,),
    handler=lambda worker: IntakeAgent(worker.app.cluster).handle,
    outputs=(Topic.PROGRESS,),
)
COORDINATOR = Stage(
    name="coordinator",
    job="Defines a crawl, divides its page budget among the partitions, and decides when it is over.",
    inputs=(Topic.PROGRESS,),
    handler=lambda worker: worker.partition_agent.handle,
    outputs=(Topic.URLS, Topic.CONTROL, Topic.EVENTS, Topic.STATUS, Topic.DECISIONS),
    tables=(CRAWLS, CRAWL_IDS, COORDINATED_CRAWLS, SEED_OFFSETS, SEED_TIMES, ORPHANED_PROGRESS),
)
SCHEDULER = Stage(
    name="scheduler",
    job="Keeps each site's throttle and frontier, chooses the next requests, and writes the records.",
    inputs=(Topic.URLS, Topic.VERDICTS),
    handler=lambda worker: worker.partition_agent.handle,
    outputs=(
        Topic.RECORDS,
        Topic.FAILURES,
        Topic.URLS,
        Topic.PROGRESS,
        Topic.SITES,
        Topic.STATUS,
        Topic.DECISIONS,
        Topic.CONTROL,
        Topic.FETCHES,  # Only a new owner's barrier, and the refusal of a page's resource.
    ),
    tables=(
        # Politeness
        THROTTLES,
        LAST_TRIES,
        ROBOTS,
        ROBOTS_REQUEST_QUEUE,
        # The frontier
        CRAWL_URLS,
        SITE_QUEUES,
        DIRECTORIES,
        DIRECTORY_QUEUE,
        URL_QUEUE,
        EXPLORATION_QUEUE,
        RETRY_QUEUE,
        TOO_DEEP_QUEUE,
        STOPPED_URLS,
        OUTLINKS,
        PAGERS,
        PUBLISHED_DATES,
        # What gave no record
        FAILURES,
        HELD_FAILURES,
        ARRIVED_SEEDS,
        REDIRECT_TARGETS,
        # Refreshes and revisits
        VISITS,
        DEPARTURES,
        PLANS,
        SCHEDULE,
        GROUP_HISTORIES,
        # Rendering
        WAITING_RENDERS,
        QUEUED_RENDERS,
        RENDER_TRIALS,
        # Scoring
        CONTEXT_REWARDS,
        CONTEXT_URLS,
        LABELS_APPLIED,
        # Duplicates and drift
        TEXTS,
        BANDS,
        UNRECORDED_TEXTS,
        UNRECORDED_BANDS,
        NEWEST_TEXTS,
        UNDATED_TEXTS,
        DRIFT_DETECTORS,
        # Each crawl's share of the partition
        ACTIVE_CRAWLS,
        PARTITION_BUDGETS,
        LINK_BACKLOG,
        RESERVE_SITES,
        BUSY_SITES,
    ),
)
FETCHER = Stage(
    name="fetcher",
    job="Makes each request, within a deadline and a size limit.",
    driven_by=SCHEDULER,
    outputs=(Topic.FETCHES,),
)
RENDERER = Stage(
    name="renderer",
    job="Runs a page in a browser, and asks each site's scheduler for what the page requests.",
    driven_by=SCHEDULER,
    outputs=(Topic.URLS, Topic.FETCHES),
)
READER = Stage(
    name="reader",
    job="Parses each response once, for its links, text, metadata, relevance, class and items.",
    inputs=(Topic.FETCHES,),
    handler=lambda worker: (
        ReaderAgent(worker.app, worker.readers, worker.unread, worker.renderer.take).handle
    ),
    outputs=(Topic.VERDICTS,),
)
REPAIRER = Stage(
    name="repairer",
    job="Proposes a repair when an extraction schema has stopped matching a site's pages.",
    driven_by=Topic.CONTROL,
    outputs=(Topic.CONTROL,),
)
BASELINES = Stage(
    name="baselines",
    job="Reads a crawl's stored pages again before a refresh, if another version of the reader read them.",
    driven_by=SCHEDULER,
    outputs=(Topic.URLS,),
)
STAGES = (INTAKE, COORDINATOR, SCHEDULER, FETCHER, RENDERER, READER, REPAIRER, BASELINES)

# The tables of the partition itself, whose commits the coordinator and the scheduler share.
PARTITION_TABLES: tuple[Table[Any], ...] = (CHECKPOINT, ALREADY_PUBLISHED, PURGES)


def connect(
    app: App, worker: Worker, access: Access, control: ControlLog, readers: Readers
) -> PartitionAgent:
    """Adds every stage to a worker's Faust application. Returns the agent that must hear of rebalances."""
    unread = UnreadFetches()
    fetcher = Fetcher(app.cluster, app.lease, worker, access, unread.request_ids)
    renderer = Renderer(app.cluster.send, app.cluster.partitions, worker, fetcher.credentials)
    partition_agent = PartitionAgent(app, worker, control, fetcher, renderer)
    context = WorkerContext(app, readers, unread, renderer, partition_agent)
    for stage in STAGES:
        if stage.handler:
            app.add_agent(stage.name, stage.inputs, stage.handler(context))

    # Every worker reads the whole control topic, outside the consumer group.
    spawn(control.follow(partition_agent.wake))
    spawn(repair_drifts(app.cluster, control, partition_agent.owns))
    spawn(supply_baselines(app.cluster, readers.read_all, partition_agent.awaited_baselines))
    return partition_agent
