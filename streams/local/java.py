"""Finds Java and Maven, or installs conda-forge's builds in the user's cache."""

import asyncio
import contextlib
import hashlib
import os
import re
import shutil
import ssl
import struct
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trotline.schemas.errors import TrotlineError

OLDEST_JAVA = 17
_PACKAGES = ["openjdk >=17,<26", "maven 3.*"]
_TRUST_STORE_PASSWORD = "changeit"  # Java's default; the store holds only public certificates

Show = Callable[[str], None]  # replaces the line that tells the user what is being waited for

DOWNLOAD_HELP = """\
To get past this, do one of these and run the command again:
  - name a Maven mirror in ~/.m2/settings.xml (for Kafka's jars), and a conda-forge mirror in
    TROTLINE_CONDA_CHANNEL (for Java and Maven, if they are not installed);
  - behind a proxy that inspects TLS, point SSL_CERT_FILE at its certificates;
  - unpack Apache Kafka 4 yourself and set KAFKA_HOME, with Java 17 or later on PATH or in JAVA_HOME;
  - use a running cluster with --broker HOST:PORT."""


def java_version(java: Path) -> int:
    with contextlib.suppress(OSError, ValueError):  # which is far quicker than running it
        release = (java.resolve().parents[1] / "release").read_text()
        if os.access(java, os.X_OK) and (stated := re.search(r'^JAVA_VERSION="(\d+)', release, re.MULTILINE)):
            return int(stated[1])
    try:
        said = subprocess.run([java, "-version"], capture_output=True, text=True, timeout=30).stderr
    except (OSError, subprocess.TimeoutExpired):
        return 0
    found = re.search(r'version "(\d+)', said)
    return int(found[1]) if found else 0


def installed_java(cache: Path) -> Path | None:
    candidates = [shutil.which("java")]
    if home := os.environ.get("JAVA_HOME"):
        candidates.insert(0, f"{home}/bin/java")
    for candidate in candidates:
        if candidate and java_version(Path(candidate)) >= OLDEST_JAVA:
            return Path(candidate).resolve()
    return (cache / "java/bin/java").resolve() if (cache / "java/.complete").exists() else None


def find_java(cache: Path, show: Show) -> Path:
    return installed_java(cache) or (_tools(cache, show) / "java").resolve()


def find_maven(cache: Path, show: Show) -> Path:
    return Path(shutil.which("mvn") or _tools(cache, show) / "mvn")


def _tools(cache: Path, show: Show) -> Path:
    prefix = cache / "java"
    complete = prefix / ".complete"
    if not complete.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        show("First run: getting Java and Maven from conda-forge (about 200 MB)")
        try:
            # In a thread of its own, because the caller may be inside an event loop.
            pool = ThreadPoolExecutor(1)
            pool.submit(asyncio.run, _install(prefix, cache / "conda", show)).result()
            pool.shutdown()
        except Exception as error:
            raise TrotlineError(f"could not get Java from conda-forge: {error}\n{DOWNLOAD_HELP}") from error
        shutil.rmtree(cache / "conda", ignore_errors=True)
        complete.touch()
    return prefix / "bin"


async def _install(prefix: Path, downloads: Path, show: Show) -> None:
    import rattler  # large, and needed once

    channel = os.environ.get("TROTLINE_CONDA_CHANNEL") or "conda-forge"
    packages = await rattler.solve(
        [channel],
        _PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(package.size or 0 for package in packages) >> 20
    work = asyncio.ensure_future(
        rattler.install(packages, prefix, downloads / "packages", show_progress=False)
    )
    while not (await asyncio.wait([work], timeout=0.25))[0]:
        done = len(list(prefix.glob("conda-meta/*.json")))
        show(f"First run: getting Java and Maven ({megabytes} MB): {done} of {len(packages)} packages")
    await work


def trust_options(folder: Path) -> list[str]:
    """Java ignores SSL_CERT_FILE, so hand it those certificates as a JKS trust store."""
    bundle = Path(os.environ.get("SSL_CERT_FILE", ""))
    if not bundle.is_file():
        return []
    pattern = r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----"
    certificates = re.findall(pattern, bundle.read_text(errors="replace"), re.DOTALL)
    store = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, certificate in enumerate(certificates):
        alias, der = b"%d" % number, ssl.PEM_cert_to_DER_cert(certificate)
        store += struct.pack(f">IH{len(alias)}sQH5sI", 2, len(alias), alias, 0, 5, b"X.509", len(der)) + der
    salt = _TRUST_STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite"  # fixed by the format
    (folder / "trust.jks").write_bytes(store + hashlib.sha1(salt + store).digest())
    return [
        "-Djavax.net.ssl.trustStore=trust.jks",  # relative: Maven splits its options at spaces
        "-Djavax.net.ssl.trustStoreType=JKS",
        f"-Djavax.net.ssl.trustStorePassword={_TRUST_STORE_PASSWORD}",
    ]
