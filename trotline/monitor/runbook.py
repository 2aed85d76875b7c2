"""What the operator should do about each kind of alert. docs/monitoring.md has the same words."""

from trotline.schemas.public import Alert, AlertKind

RUNBOOK: dict[AlertKind, str] = {
    "unreachable": "Usually nothing: a wide crawl meets dead hosts. For a site that you need, "
    "`trotline why URL` has the cause, and a new seed tries it again.",
    "cool-down": "It recovers by itself. `trotline audit --site SITE` lists the refusals; if they come back, "
    "give the site a longer `delay` in the config file.",
    "parked": "The crawl waits as the site asked. To finish without it, run `trotline stop --site SITE`.",
    "long-wait": "Crawl it again with `--fresh` once that time has passed. To have the crawl do the waiting, "
    "also give a `--give-up` that is longer than the wait.",
    "blocked": "The site does not want crawlers. Ask its owner to admit `trotline`, with `--contact` set, "
    "or run `trotline stop --site SITE`. A new seed tries it again.",
    "login-lost": "Get a new login. Run `trotline crawl` again with it, or restart the workers with it "
    "and run `trotline resume --site SITE`. If those pages are not for your login, run "
    "`trotline stop --site SITE`.",
    "no-example": "`trotline inspect URL` shows what was read. Start the crawl anew with another `--like`.",
    "schema-drift": "`trotline proposals` lists a repair. Check and approve it; `trotline reprocess` then "
    "gives the items that were missed.",
    "reader-trouble": "Fix or remove the schema, plug-in or embedding model that the message names. "
    "`trotline reprocess` then reads the pages again.",
    "browser-trouble": "Run `trotline doctor` on the workers' machines. Once they have a browser, "
    "`--retry-failed` renders the pages that failed.",
    "rising-junk": "See `trotline records --only junk`. Stop the site if it is junk, or approve thresholds; "
    "if the pages are good, correct some with `trotline review`.",
    "dead-letters": "Read the `dead-letters` topic: each has its reason. Fix the producer, and publish "
    "again.",
    "growing-lag": "Add workers, up to one for each partition, or lower `--concurrency`. Nothing is lost "
    "meanwhile.",
    "stalled": "Run `trotline doctor`, and read the workers' logs. Restarting a worker is safe.",
    "no-network": "Check this machine's network, its DNS and its `--proxy`, or raise the limit that the "
    "message names. No URL fails meanwhile, and the crawl goes on by itself.",
    "changes": "Run `trotline changes` to see them.",
    "behind-schedule": "Raise the longest interval of `--revisit`, or narrow the crawl. If no worker was "
    "running, it catches up by itself.",
    "page-limit": "Run `trotline stop`, and then its command again with a higher `--max-pages`.",
    "no-broker": "Bring Kafka back; `trotline doctor` says what it sees. The workers ask no site meanwhile, "
    "and go on by themselves.",
}


def advice_for(alert: Alert) -> str:
    """Returns the runbook's entry, with commands that can be run as they are."""
    advice = RUNBOOK[alert.kind]
    return advice.replace("--site SITE", f"--site {alert.site}") if alert.site else advice
