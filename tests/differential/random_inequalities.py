"""An inequality from a seed: a classical bound, moved about, and often spoiled a little."""

import random

from tests.differential.cases import Inequality

SHARE_OF_NEAR_MISSES = 0.5

# Each is the lesser side, the greater side, and the range of u on which that holds.
BOUNDS = (
    ("log({u})", "{u} - 1", "{u} > 0"),
    ("1 - 1/{u}", "log({u})", "{u} > 0"),
    ("{u} - 1", "{u}*log({u})", "{u} > 0"),
    ("1 + {u}", "exp({u})", ""),
    ("exp({u})", "1/(1 - {u})", "{u} < 1"),
    ("1 + {u}^2/2", "cosh({u})", ""),
    ("1 - {u}^2/2", "cos({u})", ""),
    ("sin({u})", "{u}", "{u} >= 0"),
    ("{u}", "tan({u})", "0 <= {u} < 1.5"),
    ("{u}/2", "sin({u})", "0 <= {u} <= 1.8"),
    ("tanh({u})", "atan({u})", "{u} >= 0"),
    ("{u}/(1 + {u}^2)", "atan({u})", "{u} >= 0"),
    ("{u}", "asin({u})", "0 <= {u} <= 1"),
    ("sqrt(1 + {u})", "1 + {u}/2", "{u} >= -1"),
    ("abs(tanh({u}))", "abs({u})", ""),
    ("{u}^2", "cos({u})", "-0.8 <= {u} <= 0.8"),
    ("1 + a*{u}", "(1 + {u})^a", "{u} > -1, a >= 1"),
    ("a*log({u})", "{u}^a - 1", "{u} > 0, a > 0"),
    ("2*sqrt(a*{u})", "a + {u}", "{u} >= 0, a > 0"),
    ("exp(a)*(1 + {u} - a)", "exp({u})", ""),
)
ARGUMENTS = ("x", "x", "x", "(-x)", "(2*x)", "(x - 1)", "(3*x + 1)", "(x^2)", "(1/x)", "(x + y)")
CONTEXTS = (*["{}"] * 4, "3*({})", "{} + x", "({})/(1 + x^2)", "x*({})", "exp({})", "({})^2")
SPOILED_SIDES = ("{} + 0.001", "{} + 1e-20", "1.001*({})", "0.999*({})", "{} + x^3/100")
SPOILED_RANGES = (
    (">= 0", ">= -0.01"),
    ("> 0", "> -1"),
    ("1.5", "3"),
    ("1.8", "1.9"),
    (">= 1", "> 0"),
)


def random_inequality(seed):
    rng = random.Random(f"inequality {seed}")
    argument = rng.choice(ARGUMENTS)
    lesser, greater, domain = (part.format(u=argument) for part in rng.choice(BOUNDS))
    relation = "<="
    if rng.random() < SHARE_OF_NEAR_MISSES:
        match rng.choice(("relation", "side", "range")):
            case "relation":
                relation = "<"
            case "side":
                lesser = rng.choice(SPOILED_SIDES).format(lesser)
            case "range":
                changes = [change for change in SPOILED_RANGES if change[0] in domain]
                domain = domain.replace(*rng.choice(changes)) if changes else ""
    context = rng.choice(CONTEXTS)
    return Inequality(context.format(lesser), context.format(greater), domain, relation=relation)
