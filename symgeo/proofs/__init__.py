"""From a geometry to verdicts."""
