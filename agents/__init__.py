"""The stages of the pipeline. Start at `topology.py`, which lists them with their topics and tables.

A stage's folder holds its logic, and an `agent.py` that connects the logic to Kafka. The scheduler and the
coordinator share one agent, which is in `partition/`. The other folders are not stages:

- `web/`: what every stage knows of URLs, HTTP and words.
- `control/`: what the control topic says.
- `extraction/`: runs, drafts and repairs extraction schemas.
- `recovery/`: makes the topics agree again after a power cut.
- `worker/`: the process that runs all the stages.

The files beside `topology.py`:

- `transaction.py`: what the scheduler and the coordinator have decided for one commit.
- `archive.py`: finds the responses and verdicts that Kafka has kept.
- `baselines.py`: the stage that reads a crawl's stored pages again before a refresh.
"""
