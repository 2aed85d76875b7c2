"""Kafka and Faust: topics, the table, the commit and the local broker. Knows nothing of the web."""
