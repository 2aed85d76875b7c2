"""What people use to review proposals. What is approved and active is tracked in `agents/control/`.

- `service.py` publishes proposals, and the decisions that people make about them.
- `evidence.py` formats a proposal and its evidence, as lines of text and as JSON.
- `drafts.py` drafts a schema from examples, with its evidence. `schema_names.py` has its name and glob.
- `tuning.py` fits junk thresholds to labelled pages.
- `uncertain.py` finds the pages that are most worth labelling.
"""
