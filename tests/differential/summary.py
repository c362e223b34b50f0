"""The counts at the end of a run, and whether it passed."""

import re
from collections import Counter

MOST_UNDECIDED = {"claim": 0.03, "inequality": 0.15, "potential": 0.05}
TRUTHS = {
    "claim": {True: "true", False: "false", None: "never seen real"},
    "inequality": {True: "true", False: "false", None: "never seen real"},
    "potential": {True: "concave", False: "not concave", None: "no point found"},
}
REFUSAL_WORDS = 8


def undecided_share(outcomes, kind):
    """Of the true cases that got a verdict, the share left undecided."""
    answered = ("proved", "refuted", "undecided")
    true = [o for o in outcomes if o.kind == kind and o.truth and o.status in answered]
    return sum(o.is_undecided_truth for o in true) / max(len(true), 1)


def passed(outcomes):
    within = all(undecided_share(outcomes, kind) <= most for kind, most in MOST_UNDECIDED.items())
    return within and not any(outcome.failures for outcome in outcomes)


def summary(outcomes):
    lines = []
    for kind, truths in TRUTHS.items():
        if own := [outcome for outcome in outcomes if outcome.kind == kind]:
            share, most = undecided_share(own, kind), MOST_UNDECIDED[kind]
            lines.append(f"{kind}: {len(own)} cases")
            lines += _counted(f"{truths[o.truth]}, {o.status}" for o in own)
            lines += _counted(f"refusal in {_gist(o.refusal)}" for o in own if o.refusal)
            lines += _counted(fault.upper() for o in own for fault in {f.fault for f in o.failures})
            lines.append(f"{share:7.1%} of the {truths[True]} ones undecided (limit {most:.0%})")
    return "\n".join([*lines, "passed" if passed(outcomes) else "FAILED"])


def _counted(labels):
    return [f"{count:7} {label}" for label, count in sorted(Counter(labels).items())]


def _gist(message):
    """The first words of a message, without the formulas and points that vary between cases."""
    words = (word.strip(",;") for word in message.splitlines()[0].split())
    plain = [word for word in words if re.fullmatch(r"[A-Za-z]{2,}:?", word)]
    return " ".join(plain[:REFUSAL_WORDS])
