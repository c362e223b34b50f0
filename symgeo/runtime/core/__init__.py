"""The records that describe a geometry, arithmetic on arrays, and the checks of arguments."""
