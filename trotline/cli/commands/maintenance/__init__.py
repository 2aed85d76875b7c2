"""The commands that look after a pipeline. Each has the file of its name.

The exception is `test-alert`, which is in `alert_test.py`. `doctor` has further checks in `topic_checks.py`
and `lost_writes.py`, and each check gives the result that `check_result.py` defines.
"""
