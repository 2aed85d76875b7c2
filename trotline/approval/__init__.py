"""The people's side of the gate: filing proposals, showing their evidence, ruling and labelling."""
