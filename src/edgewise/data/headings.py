"""What a column's name suggests that it holds."""

import re
from collections.abc import Sequence

from edgewise.data.grid import UNNAMED
from edgewise.data.options import ReadOptions

_EDGE = 20

_ID = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|[eifpsu]id|seqn|(sample|patient|subject)id)|.*[a-z]I[Dd]"
)
_SAMPLE = re.compile(
    r"(sample|subject|patient|participant|respondent|individual|person|donor|mouse|mice|animal"
    r"|case|record|row|barcode|index|number|no\.?|nr\.?|#)s?"
    r"[\W_]?(name|num|number|no\.?|nr|code)?|unnamed\W?\W?_?\d+",
    re.IGNORECASE,
)
_NUMBERING = r"([\W_]?(id|name|num|number|no\.?|nr|code))?"
_SUBJECT = re.compile(
    r"(subj(ect)?|patient|participant|respondent|individual|person|donor|mouse|animal|usubjid|mrn"
    r"|rat|pig|cow|pupil|student|employee|user|firm|company)" + _NUMBERING,
    re.IGNORECASE,
)
_PLACES = (
    "hospital|clinic|site|cent(er|re)|practice|ward|school|classroom|village|household|family"
    "|cluster|facility|litter|farm"
)
_PLACE = re.compile(rf"({_PLACES}){_NUMBERING}", re.IGNORECASE)
_CODE = re.compile(
    r"(.*[\W_])?(icd|cpt|drg|snomed|atc|naics|isco|fips|nace)([\W_]?\d.*|[\W_].*)?"
    r"|.*[\W_](code|batch|plate|type)|(?-i:.*[a-z](Code|Batch|Plate|Type))"
    r"|((primary|main|principal|admission|discharge)[\W_]?)?(diag(nosis)?|dx|procedure)"
    r"[\W_]?(\d|primary|main|principal|secondary)?|cause[\W_]?of[\W_]?death"
    r"|(site|cent(er|re)|clinic|hospital|ward|lab|run|group)[\W_]?(num|number|no\.?|nr)"
    r"|(seq(uencing)?|extraction|library)[\W_]?(run|lane|pool|round)|nationality|department"
    r"|(batch|plate|lane|chip|flowcell|zip|post(al)?|region|county|country|province|district|race"
    rf"|ethnicity|religion|occupation|industry|marital([\W_]?status)?){_NUMBERING}",
    re.IGNORECASE,
)
_GROUP = re.compile(
    rf"(study[\W_]?)?(group|run|pool|slide|array|state|type|code|category|operator|interviewer"
    rf"|machine|block|cohort|lab|site|cent(er|re)|clinic|hospital|ward){_NUMBERING}",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"((calendar|fiscal|survey|study)[\W_]?)?(year|yr|quarter|qtr|month|week|day|hour|period|time"
    r"|t|wave|visit|step|year[\W_]?month|yyyymm(dd)?|jahr|ann[ée]e|a[ñn]o)",
    re.IGNORECASE,
)
_VARIABLE_HEADING = re.compile(
    r"(ensembl|hgnc|entrez)?[\W_]?(gene|symbol|probe(set)?|transcript|feature|target|snp|rs|marker"
    r"|variant|protein|mirna|cpg|metabolite|phenotype|trait|covariate|variable|id_ref)s?"
    r"[\W_]?(id|name|symbol|#)?",
    re.IGNORECASE,
)
_GENOTYPES = re.compile(r"snp|geno|variant|marker|dosage|^rs\d", re.IGNORECASE)
_MEASURES = re.compile(r"trait|pheno|expr|^genes?$|rna|prot|symptom|disease", re.IGNORECASE)
_MOMENT = re.compile(r"(.*[\W_])?(date|datetime|timestamp|dob)([\W_].*)?", re.IGNORECASE)
_CHROMOSOME = re.compile(r"chr(om(osome)?)?([\W_]?name)?|seqnames?|contig", re.IGNORECASE)
# In order of preference.
_POSITIONS = (
    r"bp|pos(ition)?[\W_]*bp\)?|tss",
    r"(chrom|gene|tx)?[\W_]?start([\W_]?pos(ition)?)?|left|s1",
    r"(pos(ition)?[\W_]*)?mbp?\)?",
    r"pos(ition)?",
    r"(pos(ition)?[\W_]*)?cm\)?",
)


def is_id_name(name: str) -> bool:
    """Such as id, patient_id or householdID."""
    return _ID.fullmatch(name) is not None


def is_sample_name(name: str) -> bool:
    """A name that an identifier may have, though a variable may have it too."""
    return is_id_name(name) or _SAMPLE.fullmatch(name) is not None


def is_subject_name(name: str) -> bool:
    """One person or animal, and not a count of them."""
    return _SUBJECT.fullmatch(name) is not None


def is_place_name(name: str) -> bool:
    """A place whose rows belong together, such as a hospital."""
    return _PLACE.fullmatch(name) is not None


def is_code_name(name: str) -> bool:
    """Its numbers name kinds, as diagnosis codes and batches do."""
    return _CODE.fullmatch(name) is not None


def is_group_name(name: str) -> bool:
    """Its numbers name kinds if they count from 1. Otherwise a run may be a distance."""
    return _GROUP.fullmatch(name) is not None


def is_time_name(name: str) -> bool:
    return _TIME.fullmatch(name) is not None


def is_variable_heading(name: str) -> bool:
    """Such as gene_id, over a column that names the rows of a matrix."""
    return _VARIABLE_HEADING.fullmatch(name) is not None


def suggests_genotypes(name: str) -> bool:
    return _GENOTYPES.search(name) is not None


def suggests_measures(name: str) -> bool:
    return _MEASURES.search(name) is not None


def is_date_name(name: str) -> bool:
    return _MOMENT.fullmatch(name) is not None


def at_the_edges(count: int) -> list[int]:
    """The columns in which labels are looked for. Deep in a matrix, ID1 or PID is a gene."""
    return sorted({*range(min(count, _EDGE)), *range(max(count - _EDGE, 0), count)})


def may_hold_ids(names: Sequence[str], options: ReadOptions) -> list[int]:
    named = {name.casefold() for name in options.id_column}
    chosen = [at for at, name in enumerate(names) if name.casefold() in named] if named else []
    second = [1] if len(names) > 1 and names[0].startswith(UNNAMED) else []
    return sorted(
        {0, *second, *chosen, *(at for at in at_the_edges(len(names)) if is_sample_name(names[at]))}
    )


def position_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Which columns hold the chromosome and the position."""
    for chromosome in (at for at, name in enumerate(names) if _CHROMOSOME.fullmatch(name)):
        for pattern in _POSITIONS:
            for at, name in enumerate(names):
                if re.fullmatch(pattern, name, re.IGNORECASE):
                    return chromosome, at
    return None
