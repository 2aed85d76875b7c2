"""Apache Kafka, run by Trotline itself for users who give no broker."""
