# A worker, or the dashboard, for a running broker.
# Build from the repository's root: docker build -f deploy/Dockerfile .
# For crawls with --render, add: --target browser

# faust-streaming has no wheel for Linux on arm64, so the first stage has a compiler.
FROM python:3.13-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/trotline && /opt/trotline/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.13-slim-bookworm AS plain
COPY --from=build /opt/trotline /opt/trotline
RUN useradd --system --uid 10001 --create-home --home-dir /var/lib/trotline trotline
ENV PATH=/opt/trotline/bin:$PATH TROTLINE_HOME=/var/lib/trotline/home
USER 10001
WORKDIR /var/lib/trotline
VOLUME /var/lib/trotline
EXPOSE 8642
ENTRYPOINT ["trotline"]
CMD ["worker"]

FROM plain AS browser
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/*
USER 10001
# The processes of a browser that has been stopped need an init to collect them.
ENTRYPOINT ["tini", "--", "trotline"]
CMD ["worker"]

# The last stage is the one that is built if none is named.
FROM plain
