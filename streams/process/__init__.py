"""What every process needs, with or without Kafka.

- `child.py` runs work that may crash or hang in a child process.
- `pool.py` keeps several such processes.
- `tasks.py` starts background tasks, and exits the process after an unexpected error.
- `logs.py` writes log lines, as text or as JSON.
"""
