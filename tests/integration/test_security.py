"""A cluster that demands TLS, a password or a client certificate, and that limits what a user may do."""

import asyncio
import contextlib

import pytest
from aiokafka.protocol.admin import CreateAclsRequest, DescribeAclsRequest

from tests.support import kafka
from tests.support.commands import FAST, Trotline, eventually
from tests.support.pages import star
from tests.support.web import Site
from trotline import Client, Security, TrotlineError
from trotline.streams.topics import Topic

pytestmark = pytest.mark.xdist_group("security")

# These are Kafka's codes for the parts of an access rule.
TOPIC_RESOURCE = 2
GROUP_RESOURCE = 3
PREFIXED_PATTERN = 4
READ = 3
WRITE = 4
ALLOW = 3


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kafka.secured(tmp_path_factory.mktemp("secured")) as running:
        yield running


@pytest.fixture
def secured(tmp_path, cluster, one_authority):
    """The command as the user `admin`, with SCRAM over TLS. The test's own clients need neither."""
    with contextlib.closing(Trotline(tmp_path, cluster.addresses["OPEN"])) as command:
        command.environment |= {
            "SSL_CERT_FILE": one_authority,
            "TROTLINE_BROKER": cluster.addresses["SASL"],
            "TROTLINE_BROKER_CA": cluster.ca,
            "TROTLINE_BROKER_SASL": "SCRAM-SHA-512",
            "TROTLINE_BROKER_USER": "admin",
            "TROTLINE_BROKER_PASSWORD": kafka.PASSWORD,
        }
        yield command


def allow_guest(command, resource_type, prefix, operation):
    rule = (resource_type, prefix, PREFIXED_PATTERN, "User:guest", "*", operation, ALLOW)

    def send(request):
        return command.as_administrator(lambda admin: admin._send_request(request))

    send(CreateAclsRequest(*rule))
    # The broker applies a rule a moment after it has accepted it.
    eventually(lambda: send(DescribeAclsRequest(*rule)).resources)


def test_scram_over_tls_and_the_password_goes_nowhere(secured, cluster):
    with Site(star("", 3)) as site:
        crawl = secured("crawl", site.url, *FAST)
    assert len(crawl.records) == 4
    paths = [*secured.folder.rglob("*"), *(cluster.folder / "data-0").rglob("*")]
    files = [path for path in paths if path.is_file()]
    assert [file for file in files if kafka.PASSWORD.encode() in file.read_bytes()] == []
    # Kafka's files are compressed.
    messages = [message for topic in Topic for message in secured.messages(topic)]
    assert [each for each in messages if kafka.PASSWORD.encode() in each.value] == []


def test_plain_with_a_password_file_and_a_client_certificate(secured, cluster):
    del secured.environment["TROTLINE_BROKER_PASSWORD"]
    (secured.folder / "secret").write_text(f"{kafka.PASSWORD}\r\n")
    secured.start("worker", "--broker-sasl", "plain", "--broker-password-file", "secret", *FAST).ready()

    async def crawl(site):
        security = Security(ca=cluster.ca, cert=cluster.client_cert)
        async with Client(cluster.addresses["MUTUAL"], prefix=secured.prefix, security=security) as client:
            await client.seed(site.url)
            return [record async for record in client.records()]

    with Site(star("", 3)) as site:
        assert len(asyncio.run(crawl(site))) == 4


@pytest.mark.parametrize(
    ("listener", "mistake", "explanation"),
    [
        ("SASL", {"password": "wrong-guess"}, "refused the user 'admin'"),
        ("SASL", {"sasl": "SCRAM-SHA-256"}, "does not offer SCRAM-SHA-256"),
        ("SASL", {"sasl": None, "user": None}, "if it wants SASL"),
        ("SASL", {"ca": None, "tls": True}, "name its CA with --broker-ca"),
        ("SASL", {"ca": None}, "add --broker-tls"),
        ("OPEN", {}, "TLS handshake"),
        ("OPEN", {"ca": None}, "does not use SASL"),
        ("MUTUAL", {"sasl": None, "user": None}, "--broker-cert"),
    ],
)
def test_a_refused_connection_names_its_cause(cluster, listener, mistake, explanation):
    correct = {"ca": cluster.ca, "sasl": "SCRAM-SHA-512", "user": "admin", "password": kafka.PASSWORD}
    security = Security(**(correct | mistake))
    client = Client(cluster.addresses[listener], security=security)
    with pytest.raises(TrotlineError, match=explanation) as refusal:
        asyncio.run(client.__aenter__())
    assert security.password not in f"{refusal.value} {security}"


def test_a_user_who_may_only_read_and_write_topics_made_beforehand(secured):
    secured.environment["TROTLINE_BROKER_USER"] = "guest"
    with Site(star("", 3)) as site:
        assert "ask its administrator" in secured("crawl", site.url, *FAST, status=1).err

        secured.create_topics(settings={topic: topic.required_settings for topic in Topic})
        allow_guest(secured, TOPIC_RESOURCE, f"{secured.prefix}.", READ)
        allow_guest(secured, TOPIC_RESOURCE, f"{secured.prefix}.", WRITE)
        assert "denies us access" in secured("crawl", site.url, *FAST, status=1).err

        allow_guest(secured, GROUP_RESOURCE, secured.prefix, READ)
        assert len(secured("crawl", site.url, *FAST).records) == 4
    assert secured.status()["disk"]["topics_bytes"] is None
    assert "refused to set" in secured("topics", "--retention", "fetches=1d", status=1).err


def test_a_home_that_belongs_to_another_cluster_is_refused(secured, broker):
    secured.start("worker").ready().interrupt()
    for name in list(secured.environment):
        if name.startswith("TROTLINE_BROKER"):
            del secured.environment[name]
    assert "belongs to another Kafka cluster" in secured("worker", "--broker", broker, status=2).err
