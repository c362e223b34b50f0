"""A claim from a seed: a law with random parts planted in it, and often a small mistake."""

import random
import re
from typing import NamedTuple

from tests.differential.cases import Claim
from tests.differential.laws import SCALAR_LAWS, VECTOR_LAWS

SHARE_WITH_VECTORS = 0.25
SHARE_OF_NEAR_MISSES = 0.3
SHARE_IN_CONTEXT = 0.3
SHARE_WITH_PARAMETERS = 0.15
SHARE_WITH_CONDITION_ON_LENGTH = 0.25
# How often a slot gets any expression, so that the law's side condition may fail.
SHARE_OF_CARELESS_SLOTS = 0.15
# Two equal parts often cancel, and leave nothing of the law to test.
DRAWS_FOR_A_NEW_PART = 3


class Range(NamedTuple):
    """A condition on a variable, with expressions that it makes positive or less than 1 in size."""

    condition: str
    positive: tuple[str, ...]
    small: str = "tanh({v})"


RANGES = (
    *[Range("{v} > 0", ("{v}", "{v}", "({v} + 1)"), "({v}/(1 + {v}))")] * 3,
    *[Range("", ("({v}^2 + 1)", "exp({v})", "cosh({v})"))] * 2,
    Range("{v} < 0", ("(-{v})", "(-{v})", "(1 - {v})")),
    Range("{v} > 1", ("{v}", "({v} - 1)", "log({v})"), "(1/{v})"),
    Range("{v} < -2", ("(-{v})", "(-1 - {v})"), "(2/{v})"),
    Range("0 < {v} < 1", ("{v}", "(1 - {v})", "(-log({v}))"), "{v}"),
    Range("-1 < {v} < 1", ("(1 + {v})", "(1 - {v})", "(1 - {v}^2)"), "{v}"),
    Range("1 < {v} < 3", ("{v}", "(3 - {v})"), "({v} - 2)"),
)
ANY_SHAPES = (
    *("({A} + {B})", "({A} - {B})", "({A}*{B})", "({c}*{A})", "({A} + {c})", "(-{A})", "({A}^2)"),
    *("({A}/{P})", "log({P})", "sqrt({P})", "exp({A})", "sin({A})", "atan({A})", "abs({A})"),
)
POSITIVE_SHAPES = (
    *("({P} + {Q})", "({P}*{Q})", "({P}/{Q})", "({c}*{P})", "({P} + {c})", "(1/{P})"),
    *("sqrt({P})", "({P}^{r})", "exp({A})", "({A}^2 + {c})", "log(1 + {P})"),
)
CONTEXTS = (
    *("{side} + {C}", "{C}*({side})", "({side})/{P}", "({side})^2", "exp({side})"),
    *("abs({side})", "log(1 + ({side})^2)", "atan({side})", "sqrt({side})", "log({side})"),
)
LENGTH_CONDITIONS = ("d >= 2", "d > 2", "d < 5", "d <= 3", "d < 2", "2 <= d <= 4")
NUMBERS = {
    "k": ("2", "3", "4"),
    "m": ("2", "3", "4", "5", "7", "(-2)", "(-3)", "12", "51", "102"),
    "r": ("(1/2)", "(1/3)", "(3/2)", "(2/3)", "(-1/2)", "0.25", "2.5", "0.123", "1.7", "0.3125"),
    "c": ("2", "3", "5", "(1/2)", "(3/4)", "0.1", "1.25", "pi"),
}
SAME_KIND = {"n": "m", "s": "r"}
# Each is a pattern, and what one match of it becomes.
MISTAKES = (
    (r"(?<![\w.])\d+(?![\w.])", lambda match: str(int(match[0]) + 1)),
    (r"\d\.\d+", lambda match: match[0] + "0001"),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r"abs\(", "("),
    (r"sqrt\(", "("),
    (r"\bmax\(", "min("),
    (r"\bsin\(", "sinh("),
    (r"\bd\b", "(d + 1)"),
    (r"^.+$", r"-(\g<0>)"),
    (r"^.+$", r"\g<0> + 1e-30"),
    (r"^.+$", r"(1 + 1e-30)*(\g<0>)"),
)


def random_claim(seed):
    rng = random.Random(f"claim {seed}")
    with_vectors = rng.random() < SHARE_WITH_VECTORS
    parts = _Parts(rng, with_vectors)
    sides = parts.fill(rng.choice(VECTOR_LAWS if with_vectors else SCALAR_LAWS)).split(" = ")
    if rng.random() < SHARE_OF_NEAR_MISSES:
        index = rng.randrange(2)
        sides[index] = _with_mistake(rng, sides[index])
    if rng.random() < SHARE_IN_CONTEXT:
        context = parts.fill(rng.choice(CONTEXTS).replace("{side}", "@"))
        sides = [context.replace("@", side) for side in sides]
    rng.shuffle(sides)
    used = set(re.findall(r"[a-z]+", " ".join(sides)))
    conditions = [r.condition.format(v=name) for name, r in parts.ranges.items() if name in used]
    if with_vectors and rng.random() < SHARE_WITH_CONDITION_ON_LENGTH:
        conditions.append(rng.choice(LENGTH_CONDITIONS))
    return Claim(*sides, ", ".join(filter(None, conditions)), parts.parameters(used))


def _with_mistake(rng, side):
    pattern, replacement = rng.choice([m for m in MISTAKES if re.search(m[0], side)])
    match = rng.choice(list(re.finditer(pattern, side)))
    changed = replacement(match) if callable(replacement) else match.expand(replacement)
    return side[: match.start()] + changed + side[match.end() :]


class _Parts:
    """The variables of one claim, and random expressions in them."""

    def __init__(self, rng, with_vectors):
        self._rng = rng
        self._scalars = ["x", "y", "z"][: rng.choice((1, 2, 2, 3))]
        self._vectors = ["theta", "eta"][: rng.choice((1, 2))] if with_vectors else []
        self._values = {}
        if rng.random() < SHARE_WITH_PARAMETERS:
            if with_vectors:
                self._vectors.append("w")
            else:
                self._values = {"r": rng.choice((0.5, 0.123, -1.5, 2, 3))}
        self.ranges = {v: rng.choice(RANGES) for v in (*self._scalars, *self._vectors, "a", "b")}

    def parameters(self, used):
        if "w" in used:
            return "w[] a" if "a" in used else "w[]"
        return self._values if "r" in used else None

    def fill(self, template):
        return self._fill(template, self._scalars, depth=2)

    def _fill(self, template, names, depth):
        parts = {}
        for slot in dict.fromkeys(re.findall(r"\{(\w)\}", template)):
            draws = (self._part(slot, names, depth) for _ in range(DRAWS_FOR_A_NEW_PART))
            new = next((part for part in draws if part not in parts.values()), None)
            parts[slot] = new or self._part(slot, names, depth)
        return template.format(**parts)

    def _part(self, slot, names, depth):
        rng, slot = self._rng, SAME_KIND.get(slot, slot)
        if slot == "r" and self._values:
            return "r"
        if slot in NUMBERS:
            return rng.choice(NUMBERS[slot])
        if slot in "ab":
            return slot
        if slot in "VWXY":
            return self._part("A" if slot in "VW" else "P", self._vectors, depth - 1)
        name = rng.choice(names)
        if slot in "ABC" or rng.random() < SHARE_OF_CARELESS_SLOTS:
            leaf, shapes = name, ANY_SHAPES
        elif slot == "U":
            return self.ranges[name].small.format(v=name)
        elif slot == "N":
            positive = self._part("P", names, depth)
            return name if positive == f"(-{name})" else f"(-{positive})"
        else:
            leaf, shapes = rng.choice(self.ranges[name].positive).format(v=name), POSITIVE_SHAPES
        if rng.random() < depth / 4:
            return self._fill(rng.choice(shapes), names, depth - 1)
        return leaf
