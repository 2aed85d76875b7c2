"""Kafka clusters as an administrator would run them: secured, or of several brokers."""

import base64
import contextlib
import socket
import subprocess
import uuid

import trustme
from cryptography.hazmat.primitives import serialization

from tests.support.commands import eventually
from trotline.streams.local.broker import JAVA_OPTIONS, free_port
from trotline.streams.local.jars import find_kafka

PASSWORD = "tide-table-7"


def _listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@contextlib.contextmanager
def _running(folder, settings_by_node, ports, formatting=()):
    kafka, cluster_id = find_kafka(print), base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
    java, nodes = [kafka.java, *JAVA_OPTIONS, "-cp", f"{kafka.jars}/*"], []
    usual = {
        "process.roles": "broker,controller",
        "controller.listener.names": "CONTROLLER",
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": len(settings_by_node),
        "group.initial.rebalance.delay.ms": 0,
        "broker.heartbeat.interval.ms": 500,
        "broker.session.timeout.ms": 4000,
        "log.cleaner.dedupe.buffer.size": 1 << 24,
    }
    try:
        for number, settings in enumerate(settings_by_node):
            own = {"node.id": number, "log.dirs": folder / f"data-{number}"}
            config = folder / f"{number}.properties"
            config.write_text("".join(f"{key}={value}\n" for key, value in (usual | own | settings).items()))
            prepare = [
                "kafka.tools.StorageTool",
                "format",
                f"--cluster-id={cluster_id}",
                f"--config={config}",
            ]
            subprocess.run([*java, *prepare, *formatting], check=True, capture_output=True)
            with (folder / f"{number}.log").open("wb") as log:
                nodes.append(subprocess.Popen([*java, "kafka.Kafka", config], stdout=log, stderr=log))
        eventually(lambda: all(map(_listening, ports)), 120)
        yield nodes
    finally:
        for node in nodes:
            node.kill()
            node.wait()


def _ports(count):
    ports = []
    while len(ports) < count:
        ports.append(free_port(besides=ports))
    return ports


def _write_identity(authority, name, path):
    identity = authority.issue_cert(name, common_name=name)
    key = serialization.load_pem_private_key(identity.private_key_pem.bytes(), None)
    pkcs8 = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(key.private_bytes(*pkcs8) + identity.cert_chain_pems[0].bytes())


@contextlib.contextmanager
def secured(folder):
    """Gives the addresses by listener. The users `admin` and `guest` have PASSWORD; `guest` has no rights."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    _write_identity(authority, "127.0.0.1", folder / "broker.pem")
    _write_identity(authority, "client.example", folder / "client.pem")
    ports = dict(zip(("OPEN", "SASL", "MUTUAL", "CONTROLLER"), _ports(4), strict=True))
    listeners = [f"{name}://127.0.0.1:{port}" for name, port in ports.items()]
    module = "org.apache.kafka.common.security"
    settings = {
        "controller.quorum.voters": f"0@127.0.0.1:{ports['CONTROLLER']}",
        "listeners": ",".join(listeners),
        "advertised.listeners": ",".join(listeners[:3]),
        "listener.security.protocol.map": "OPEN:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "OPEN",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*$/admin/",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl.plain.sasl.jaas.config": (
            f'{module}.plain.PlainLoginModule required user_admin="{PASSWORD}";'
        ),
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{module}.scram.ScramLoginModule required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:admin",
    }
    users = [f"--add-scram=SCRAM-SHA-512=[name={name},password={PASSWORD}]" for name in ("admin", "guest")]
    with _running(folder, [settings], ports.values(), users):
        yield {name: f"127.0.0.1:{port}" for name, port in ports.items()}


@contextlib.contextmanager
def three_brokers(folder):
    """Gives their addresses, and their processes."""
    ports = _ports(6)
    voters = ",".join(f"{number}@127.0.0.1:{port}" for number, port in enumerate(ports[3:]))
    nodes = [
        {
            "controller.quorum.voters": voters,
            "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
            "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        }
        for port, controller in zip(ports[:3], ports[3:], strict=True)
    ]
    with _running(folder, nodes, ports) as processes:
        yield ",".join(f"127.0.0.1:{port}" for port in ports[:3]), processes
