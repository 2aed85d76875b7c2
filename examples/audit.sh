#!/usr/bin/env bash
# Accounts for a crawl from its topics alone, and fails if a check does: audit.sh CRAWL
set -euo pipefail
crawl=${1:?give the name of a crawl}

trotline audit --name "$crawl" -o audit.html     # every request, against the bounds and robots.txt
trotline replay --name "$crawl"                  # every decision, made again
trotline export --name "$crawl" -o pages.warc.gz # the evidence, for other tools
