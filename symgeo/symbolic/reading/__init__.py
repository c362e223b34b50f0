"""From what a user writes to a smooth formula on a domain that is not empty.

Potentials, claims, families and surfaces are all read through the one `Scope` of `declarations`.
`reader` turns a formula's tree into sympy and notes what it needs to be real, and `definition`
settles the domain from those needs and the stated conditions. Text is never evaluated.
"""
