"""The sentences of a verdict in LaTeX."""

from __future__ import annotations

from symgeo.symbolic.printing.notation import ascii_letter

_PROSE = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{
        c: f"${name}$"
        for c, name in zip(
            "<>−·′≥≤≠→⟨⟩∇∂∞",
            (
                *("<", ">", "-", r"\cdot", "'", r"\ge", r"\le", r"\ne", r"\to"),
                *(r"\langle", r"\rangle", r"\nabla", r"\partial", r"\infty"),
            ),
        )
    },
    **{"²": "$^2$", "ᵀ": "$^T$", "⁻": "$^-$", "¹": "$^1$", "–": "--", "*": "$^*$", "^": r"\^{}"},
    "φ": r"$\varphi$",
}


def latex_prose(words: str) -> str:
    """One of our own sentences, for any LaTeX engine."""

    def escape(character: str) -> str:
        if character in _PROSE or character.isascii():
            return _PROSE.get(character, character)
        plain = ascii_letter(character)
        return f"$\\{plain}$" if len(plain) > 1 else plain

    return "".join(map(escape, words)).replace("$$", "${}$")
