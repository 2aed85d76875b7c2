"""What a command starts or connects to.

connection.py    Kafka: the cluster of --broker, or the home's own broker
worker_group.py  the workers that run one command's crawl
monitoring.py    the monitor, the dashboard and the webhook
webhook.py       the user's webhook, from its settings
llm.py           the user's LLM endpoint
results.py       the checks and the failures that go with writing records
originals.py     the saving of documents, for --files
interrupts.py    Ctrl-C and other signals
tasks.py         background tasks that last as long as the main one
"""
