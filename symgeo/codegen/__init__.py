"""From a geometry to source text, and from source text to an imported module."""
