"""The numeric library. It knows no potential, and takes a record of formulas and a back end.

`Geometry.compile` binds it to one geometry's formulas, and `Geometry.generate` copies what some of
its functions reach into one file. For that, no two of its modules may define the same name.
"""
