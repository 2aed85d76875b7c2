"""Kafka clients: sending to a pipeline's topics, reading them and administering them.

- `address.py` says where a pipeline is: its brokers, its topic prefix and its credentials.
- `cluster.py` is the connection to those brokers. Start there.
- `group.py` looks up the workers' consumer group: its committed offsets, its lag and its members.
- `retries.py` retries a request while a broker is down.
- `reader.py` reads one topic from given offsets, and `history.py` reads it backwards or by time.
- `control_log.py` keeps the control topic in memory.
- `parts.py` splits a message that is too large for Kafka, and reassembles it.
- `compression.py` makes the compression of what is sent cheap.
- `admin.py` checks the topics, and `creation.py` creates them with the settings that a cluster allows.
- `admin_requests.py` adds two requests that aiokafka lacks.
- `offset_backups.py` keeps the workers' offsets for longer than Kafka does.
- `handshake.py` finds out why a connection failed.
- `lease.py` says for how long a worker is certain to still own its partitions.
"""
