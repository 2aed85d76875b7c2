"""Wrapper induction: learns a schema (a wrapper) from labelled examples, and repairs one that has broken.

Induction starts in `induce.py`, with sample pages of one template and some values that a person wants:

1. `examples.py` checks the examples and settles their types. `values.py` recognises a value of each type.
2. `locations.py` locates each example value in its page's DOM tree, attributes or JSON-LD.
3. `rows.py` finds the repeated element that holds each data record, if the page is a list.
4. `targets.py` lists the places to read a value from, with the selectors that `candidates.py` generates: by
   names or by position (`simple_selectors.py`), or by a nearby label (`landmarks.py`). Each has a cost, which
   is higher if it is less likely to generalise.
5. `readings.py` finds how to read the value there. If it is only a part of the text, `patterns.py` builds
   patterns from `delimiters.py` and `formats.py`.
6. `fitting.py` picks each field's cheapest extraction rule that gives all its examples back. If no single
   selector does well, it tries a disjunction of several, and `layouts.py` tries a fallback.

Repair, or wrapper maintenance, starts in `repair.py`. It has no examples for the new layout, so the values
that the schema extracts from the old pages (`field_values.py`) stand in for them:

1. `profiles.py` describes a field by the content and the context of those values.
2. `reinduction.py` verifies each field on the new pages, and keeps those that still fit their profile.
3. `slots.py` aligns the new pages by tag path, to find the slots of their template.
4. `relocation.py` finds the slot that best fits a broken field's profile. That slot's values become the
   examples from which a new rule is fitted, as above.
"""
