"""What the words in a name say about a row or a column."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# Things that are numbered. A name such as "Site 3" or "day_7" is one of them, not their number.
_NUMBERED = _any_of(
    """sample specimen subject patient participant animal individual case record row obs
    observation site station location plot quadrat transect core well plate lane batch run rep
    replicate block group cluster treatment condition class category type sex gender region zone
    year yr quarter month week day hour visit trial index idx number num no nr name label probe"""
)
_KEYS = _any_of("id ids uid identifier code barcode zip zipcode postcode fips date timestamp")
_KEY = re.compile(rf"(?:.* )?{_KEYS}|(?:id|date) (?:of )?[a-z ]+|{_NUMBERED}(?:{_KEYS}|no|nr|num)")
_NUMBERING = re.compile(rf"(?:.* )?(?<!per ){_NUMBERED}|.*#")
_FEATURE = re.compile(
    _any_of(
        """gene geneid transcript feature otu asv taxon taxa taxonomy species element oxide
        compound analyte part variable country"""
    )
)
# What counting programs write about a gene or a taxon, beside its counts.
_ANNOTATION = re.compile(
    r"(?:(?:gene|transcript|effective|eff) ?)?(?:length|start|end|stop|width)"
    r"|chr|chrom|chromosome|strand|pos|position|tax ?id|entrez.*|num ?otus"
)
_CIRCUMSTANCE = re.compile(
    _any_of(
        """depth elevation altitude lat latitude lon long longitude easting northing [xy]\\s?coord
        time age ph temp temperature"""
    )
    + r"(?: (?:top|bottom|base|from|to|mid))?(?: (?:m|cm|km|ft|s|min|h|c|yr|years))?"
    + r"|(?:top|bottom|base|mid|water|sample) depth(?: c?m)?"
)
_UNCERTAINTY = _any_of(r"err error unc uncertainty [12]?\s?(?:sd|se|sigma|σ) [12]s stdev std rsd")
_PLUS_OR_MINUS = re.compile(r"±|\+/-")
_LIMIT_OR_BLANK = re.compile(
    r"(?:(?:lower |method )?detection limit|limit of (?:detection|quantification)|l?lo[dq]|mdl)s?"
    r"|(?:(?:method|field|lab|procedural) )?blank(?: ?\d+)?"
)
_REMARK = re.compile(r"(?:note|comment|remark|flag|description)s?")
_TOTAL = r"(?:grand |sub ?)?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt)"
_AVERAGE = _any_of(
    r"""means? averages? avg median stdev stddev std\sdev st\sdev standard\s(?:deviation|error)
    variance minimum maximum mittelwert moyenne promedio"""
)
_SUMMARY = re.compile(
    rf"(?:row |column |overall )?(?:{_TOTAL}|{_AVERAGE})(?: counts?| reads)?|library size"
)
_SUMMARY_PHRASE = re.compile(rf"(?:{_TOTAL}|{_AVERAGE}) .*|.* (?:{_TOTAL}|{_AVERAGE})")
_TOTAL_PHRASE = re.compile(rf"(?:.* )?{_TOTAL}(?: .*)?")
# Each is also a gene, an element or a place: MAX, SD, SE. The case keeps out Se and N.
_SHORT_STATISTIC = re.compile(r"(?i:s\.?d|std|sem|rsd|cv|var|min|max|range|count|all)\.?|SE|se|n")
# The counts of reads that HTSeq and STAR could give to no gene.
_UNASSIGNED = re.compile(r"__[a-z]+(?:_[a-zA-Z]+)*|N_(?:unmapped|multimapping|noFeature|ambiguous)")
_ELEMENT = _any_of(
    """H Li Be B C N O F Na Mg Al Si P S Cl K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Rb Sr
    Y Zr Nb Mo Ru Rh Pd Ag Cd In Sn Sb Te I Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W
    Re Os Ir Pt Au Hg Tl Pb Bi Th U"""
)
_FORMULA = re.compile(rf"(?:{_ELEMENT}[0-9₀-₉]*)+(?![A-Za-z0-9])")
_UNIT = re.compile(r"[%‰]|(?<![a-z])(?:pp[mbt]|pct|wt|[mµμunk]g|[mµμu]?mol|meq)(?![a-z])", re.I)
_BARE_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:wt|vol|mol)?[. ]*[%‰]|pp[mbt]|[mµμunck]?(?:g|m|mol)(?:/\w+)?"
)
# A few questions are asked of one name in turn, and labels repeat.
_NAMES_REMEMBERED = 1024


@functools.lru_cache(maxsize=_NAMES_REMEMBERED)
def words(name: str) -> str:
    """A name as plain words: "SampleID (lab)" and "sample_id" are both "sample id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[][^()\[\]]*[)\]]", " ", name))
    return " ".join(re.findall(r"[^\W_]+|#$", spaced.replace("/", " per ").lower()))


def is_key(name: str) -> bool:
    """Whether a name is that of an identifier or a date, whatever stands under it."""
    return bool(_KEY.fullmatch(words(name)))


def is_numbering(name: str) -> bool:
    """Whether whole numbers under this name would say which, and not how much."""
    return bool(_NUMBERING.fullmatch(words(name)))


def is_unit_of_sampling(name: str) -> bool:
    """Whether a name is the bare word for a sample, under which even 2.1 says which one."""
    return words(name) in ("sample", "specimen", "site", "station", "plot", "core", "label", "name")


def is_annotation(name: str) -> bool:
    """Whether a name is that of a fact about a gene or a taxon, such as its length."""
    return bool(_ANNOTATION.fullmatch(words(name)))


def is_circumstance(name: str) -> bool:
    """Whether a name says where or when a sample was taken, which is no part of a whole."""
    return bool(_CIRCUMSTANCE.fullmatch(words(name)))


def is_uncertainty(name: str, measured: Collection[str]) -> bool:
    """Whether a name is that of the error of another column. `measured` has the `words` of all."""
    if _PLUS_OR_MINUS.search(name):
        return True
    found = re.fullmatch(rf"(.+?) {_UNCERTAINTY}|{_UNCERTAINTY} (.+)", words(name))
    return bool(found and (found[1] or found[2]) in measured)


def is_ratio(name: str, measured: Collection[str]) -> bool:
    """Whether a name is one column over another, as Ca/Mg is. `measured` has the `words` of all."""
    above, slash, below = words(name).partition(" per ")
    return bool(slash) and above in measured and below in measured


def is_limit_or_blank(label: str) -> bool:
    """Whether a label is that of a row that a laboratory adds about its method."""
    return bool(_LIMIT_OR_BLANK.fullmatch(words(label)))


def is_remark(name: str) -> bool:
    """Whether a name is that of a column of notes, which is often empty."""
    return bool(_REMARK.fullmatch(words(name)))


def heads_labels(name: str) -> bool:
    """Whether a name is one that people write above labels."""
    is_feature = bool(_FEATURE.fullmatch(words(name)))
    return is_feature or is_key(name) or is_numbering(name) or is_remark(name)


def is_heading_of(name: str, labels: list[str]) -> bool:
    """Whether a name heads these labels, and is not one of them, as "treatment" may be."""
    is_bare = is_key(name) or " " not in words(name)
    return (
        is_bare and heads_labels(name) and name not in labels and not any(map(heads_labels, labels))
    )


def is_summary(name: str) -> bool:
    """Whether a whole name is that of a total or a statistic. "Total N" is a measurement."""
    return bool(_SUMMARY.fullmatch(words(name)) or _UNASSIGNED.fullmatch(name))


def mentions_summary(label: str) -> bool:
    """Whether a label is a summary, or starts or ends as one, as "Mean of site A" does."""
    return is_summary(label) or bool(_SUMMARY_PHRASE.fullmatch(words(label)))


def mentions_total(label: str) -> bool:
    """Whether a label has a word for a total."""
    return bool(_TOTAL_PHRASE.fullmatch(words(label)))


def may_be_statistic(name: str) -> bool:
    """Whether a name is an abbreviation that needs other evidence to be read as a statistic."""
    return bool(_SHORT_STATISTIC.fullmatch(name))


def with_neighbouring_statistics(summaries: set[int], names: list[str]) -> set[int]:
    """Add to the places of summaries the abbreviations, such as SD, that adjoin them."""
    found = set(summaries)
    for step, places in (1, range(len(names))), (-1, reversed(range(len(names)))):
        for place in places:
            if place - step in found and may_be_statistic(names[place]):
                found.add(place)
    return found


def is_chemical(name: str) -> bool:
    """Whether a name is an element or a formula."""
    return bool(_FORMULA.match(name))


def is_measurement(name: str) -> bool:
    """Whether a name is an element or a formula, or has a unit."""
    return is_chemical(name) or bool(_UNIT.search(name))


def is_only_unit(cell: str) -> bool:
    """Whether a cell is a unit with no name beside it, as in a line of units. Mg is a name."""
    return bool(_BARE_UNIT.fullmatch(cell))
