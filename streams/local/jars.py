"""Gets Kafka's jars once for each user. Going through Maven honours the user's mirrors."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from trotline.schemas.errors import TrotlineError
from trotline.streams.local.java import DOWNLOAD_HELP, Show, find_java, find_maven, trust_options
from trotline.streams.local.locks import lock, try_lock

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
    java: Path
    jars: Path


def cache_folder() -> Path:
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).absolute() / "trotline"


def jars_folder() -> Path:
    """It does not exist until the first run."""
    return _jars_in_kafka_home() or cache_folder() / f"kafka-{KAFKA_VERSION}"


def find_kafka(show: Show) -> Kafka:
    jars, cache = jars_folder(), cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    if (held := try_lock(cache / "lock")) is None:
        show("Waiting for another Trotline command to find Java and Kafka")
        held = lock(cache / "lock")
    with held:
        java = find_java(cache, show)
        if not jars.is_dir():
            _download(java, find_maven(cache, show), jars, show)
        return Kafka(java, jars)


def _jars_in_kafka_home() -> Path | None:
    if not (home := os.environ.get("KAFKA_HOME")):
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
    options = " ".join([*trust_options(work), os.environ.get("MAVEN_OPTS", "")])
    command = [str(maven), "-B", "-U", f"-Dmaven.repo.local={work / 'repository'}", _COPY_GOAL]
    show(doing := f"First run: getting Apache Kafka {KAFKA_VERSION} with Maven")
    files, errors = 0, []
    with subprocess.Popen(
        [*command, "-DincludeScope=runtime", "-DoutputDirectory=jars"],
        cwd=work,
        env=os.environ | {"JAVA_HOME": str(java.parent.parent), "MAVEN_OPTS": options},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                if "Downloaded from" in line:
                    files += 1
                    show(f"{doing}: {files} of about 340 files")
                elif not line.startswith(("[INFO]", "[WARNING]")):
                    errors.append(line.strip())
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        cause = errors[0][:600] if errors else f"Maven exited with status {process.returncode}"
        raise TrotlineError(f"could not get Apache Kafka's jars: {cause}\n{DOWNLOAD_HELP}")
    try:
        verify(work / "jars")
        (work / "jars").rename(target)
    finally:
        shutil.rmtree(work)


def verify(jars: Path) -> None:
    lines = Path(__file__).with_name("jars.sha256").read_text().splitlines()
    pinned = {name: checksum for checksum, name in map(str.split, lines)}
    found = {jar.name: hashlib.sha256(jar.read_bytes()).hexdigest() for jar in jars.iterdir()}
    if wrong := sorted({name for name, _ in pinned.items() ^ found.items()}):
        raise TrotlineError(
            f"the download of Apache Kafka does not match the pinned SHA-256 sums ({', '.join(wrong[:3])}), "
            f"so it was discarded\n{DOWNLOAD_HELP}"
        )
