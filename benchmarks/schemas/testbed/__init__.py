"""Templates with true values, beyond those of SWDE. Each is either for tuning or held out.

- `real.py` labels pages of manuals and of web sites, with the patterns in `real.toml`.
- `made.py` makes up sites, from the facts of `facts.py` and the markup of `markup.py`.

Do not read the held-out templates' results one by one, or they become tuning data.
"""
