"""The fit of a flat to all the rows of a table. It runs on the host, in blocks of rows."""
