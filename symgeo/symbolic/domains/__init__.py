"""Sets given by inequalities, and what holds on them.

A `Domain` joins the sign search of `signs`, the simplifier and the exact points of `sampling`.
`transcription` hands a domain or a formula to the audit, for ball arithmetic. `linear_systems`,
`trigonometry` and `series` are calculations whose steps are valid only on a domain.
"""
