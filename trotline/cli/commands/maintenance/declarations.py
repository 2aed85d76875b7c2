"""Declares the commands that look after a pipeline."""

from typing import Annotated, Any, Literal

from trotline.cli.config.arguments import MONITORING, OPERATOR, Arguments, Command, OptionsOf, Proxy
from trotline.cli.config.shared import CrawlName, Json, WebhookSettings
from trotline.schemas.options import OperatorOptions
from trotline.schemas.public import DEFAULT_CRAWL
from trotline.schemas.settings import Option, operand


class DeleteArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    force: Annotated[bool, Option("delete it even if it has not finished", in_config=False)] = False


class TopicsArguments(Arguments, kw_only=True):
    retention: Annotated[tuple[str, ...], Option("such as fetches=7d or all=forever", "TOPIC=DURATION")] = ()
    json: Json = False


class DoctorArguments(Arguments, kw_only=True):
    json: Json = False
    operator_options: Annotated[dict[str, Any], OptionsOf(OperatorOptions, only=("browser",)), OPERATOR]


class AlertTestArguments(Arguments, kw_only=True):
    alerts: Annotated[WebhookSettings, MONITORING]
    proxy: Proxy = None


class CompletionArguments(Arguments, kw_only=True):
    shell: Annotated[Literal["bash", "zsh", "fish"], operand("bash, zsh or fish", "SHELL")]


COMMANDS = [
    Command(
        name="delete",
        summary="delete a finished crawl's state",
        arguments=DeleteArguments,
        function="maintenance.delete:delete",
        example="--name batteries",
    ),
    Command(
        name="topics",
        summary="list the topics with their sizes, or change their retention",
        arguments=TopicsArguments,
        function="maintenance.topics:topics",
        example="--retention fetches=7d",
    ),
    Command(
        name="doctor",
        summary="check Java, the broker, the topics and the disk",
        arguments=DoctorArguments,
        function="maintenance.doctor:doctor",
        example="--broker localhost:9092",
    ),
    Command(
        name="test-alert",
        summary="post a test alert to the webhook, and say whether it was accepted",
        arguments=AlertTestArguments,
        function="maintenance.alert_test:send_test_alert",
        example="--webhook https://chat.example.org/hooks/abc",
    ),
    Command(
        name="completion",
        summary="print the script that completes commands and options in a shell",
        arguments=CompletionArguments,
        function="maintenance.completion:completion",
        example="bash >> ~/.bashrc",
    ),
]
