"""Text and LaTeX.

`notation` writes expressions, as text that can be read back and as LaTeX. `prose` writes the
sentences around them.
"""
