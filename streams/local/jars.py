"""Gets Kafka's jars once for each user. Going through Maven honours the user's mirrors."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from trotline.schemas.errors import TrotlineError
from trotline.streams.local.java import DOWNLOAD_HELP, Show, find_java, find_maven
from trotline.streams.local.locks import lock, try_lock
from trotline.streams.local.trust_store import trust_options

KAFKA_VERSION = "4.4.0"
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>trotline</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


@dataclass(frozen=True)
class Kafka:
    """What it takes to run Kafka: the `java` command, and the folder of jars."""

    java: Path
    jars: Path


def cache_folder() -> Path:
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).absolute() / "trotline"


def jars_folder() -> Path:
    """Returns the folder of Kafka's jars, which may not exist until the first run."""
    return _jars_in_kafka_home() or cache_folder() / f"kafka-{KAFKA_VERSION}"


def find_kafka(show: Show) -> Kafka:
    """Finds Java and Kafka's jars, and downloads whichever is missing."""
    jars = jars_folder()
    cache = cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    cache_lock = try_lock(cache / "lock")
    if cache_lock is None:
        show("Waiting for another Trotline command to find Java and Kafka")
        cache_lock = lock(cache / "lock")
    with cache_lock:
        java = find_java(cache, show)
        if not jars.is_dir():
            maven = find_maven(cache, show)
            _download(java, maven, jars, show)
        return Kafka(java, jars)


def _jars_in_kafka_home() -> Path | None:
    home = os.environ.get("KAFKA_HOME")
    if not home:
        return None
    jars = Path(home).absolute() / "libs"
    if not any(jars.glob("kafka_2*.jar")):
        raise TrotlineError(
            f"KAFKA_HOME is {home}, but {jars} holds no Kafka; point it at an unpacked Apache Kafka 4, "
            "or unset it to have Trotline get one"
        )
    return jars


def _download(java: Path, maven: Path, target: Path, show: Show) -> None:
    # Maven's own repository stays until all is well, so that a second try goes on from the first.
    work = target.with_name("maven")
    work.mkdir(exist_ok=True)
    (work / "pom.xml").write_text(_POM)
    shutil.rmtree(work / "jars", ignore_errors=True)
    _run_maven(java, maven, work, show)
    try:
        verify(work / "jars")
        (work / "jars").rename(target)
    finally:
        shutil.rmtree(work)


def _run_maven(java: Path, maven: Path, work: Path, show: Show) -> None:
    """Has Maven copy the jars that the pom.xml in `work` needs to the subfolder `jars`."""
    options = " ".join([*trust_options(work), os.environ.get("MAVEN_OPTS", "")])
    command = [
        str(maven),
        "-B",
        "-U",
        f"-Dmaven.repo.local={work / 'repository'}",
        _COPY_GOAL,
        "-DincludeScope=runtime",
        "-DoutputDirectory=jars",
    ]
    activity = f"First run: getting Apache Kafka {KAFKA_VERSION} with Maven"
    show(activity)
    files = 0
    errors = []
    with subprocess.Popen(
        command,
        cwd=work,
        env=os.environ | {"JAVA_HOME": str(java.parent.parent), "MAVEN_OPTS": options},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            # Some builds of Maven write colour codes even in batch mode.
            for line in map(click.unstyle, process.stdout or ()):
                if "Downloaded from" in line:
                    files += 1
                    show(f"{activity}: {files} of about 340 files")
                elif line.strip() and not line.startswith(("[INFO]", "[WARNING]")):
                    errors.append(line.strip())
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        cause = errors[0][:600] if errors else f"Maven exited with status {process.returncode}"
        raise TrotlineError(f"could not get Apache Kafka's jars: {cause}\n{DOWNLOAD_HELP}")


def verify(jars: Path) -> None:
    """Refuses a folder in which a jar is missing, is unexpected, or differs from its pinned checksum."""
    pinned = {}
    for line in Path(__file__).with_name("jars.sha256").read_text().splitlines():
        checksum, name = line.split()
        pinned[name] = checksum
    found = {jar.name: hashlib.sha256(jar.read_bytes()).hexdigest() for jar in jars.iterdir()}
    names = sorted(pinned.keys() | found.keys())
    wrong = [name for name in names if pinned.get(name) != found.get(name)]
    if wrong:
        raise TrotlineError(
            f"the download of Apache Kafka does not match the pinned SHA-256 sums ({', '.join(wrong[:3])}), "
            f"so it was discarded\n{DOWNLOAD_HELP}"
        )
