"""The stages of the pipeline. Each folder holds a stage's logic, which does no I/O, and a thin agent."""
