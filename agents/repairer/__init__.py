"""Drafts repairs for schemas that have drifted. It only ever proposes them.

agent.py  Finds the pages of each drift, and publishes what came of the repair.
draft.py  Drafts and tests the repair, in a child process.
"""
