"""The columns and rows that survey and counting programs add about their own work."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgewise.data.grid import Grid
from edgewise.data.numbers import tidy
from edgewise.messages import Note

BOOKKEEPING, TALLY = "bookkeeping", "tally"

# For each program: names that give it away, and further names that are then its own too.
_PROGRAMS = {
    "Qualtrics": (
        r"response ?id|duration \(in seconds\)|duration_+in_seconds_?|distributionchannel"
        r"|userlanguage|recordeddate|externalreference|recipient(lastname|firstname|email)",
        r"(start|end) ?date|status|ip ?address|progress|finished|location ?(lat|long)itude"
        r"|response (type|set)|q_[a-z]*(score|duplicate|startdate|stuffing|duration|policies)"
        r"|.*_(first click|last click|page submit|click count|do(_.*)?)"
        r"|.*_(browser|version|operating system|resolution)",
    ),
    "SurveyMonkey": (
        r"collector[ _]?id|respondent id|custom data( \d)?",
        r"respondent_id|(start|end) date|date_(created|modified)|(ip|email)[ _]address"
        r"|(first|last)[ _]name|custom_\d",
    ),
    "REDCap": (
        r"redcap_(repeat_instrument|repeat_instance|survey_identifier)|.*_complete",
        r".*_timestamp",
    ),
    "LimeSurvey": (
        r"submitdate|lastpage|startlanguage|datestamp",
        r"seed|token|startdate|ipaddr|refurl|interviewtime|grouptime\d+",
    ),
    "ODK and KoboToolbox": (
        r"_(uuid|submission_time|validation_status|submitted_by)|__version__|deviceid"
        r"|(meta[-/:])?instanceid|submissiondate|submitter(id|name)",
        r"_(id|index|status|notes|tags)|start|end|today|key|formversion|attachments\w+|edits"
        r"|reviewstate",
    ),
    "Microsoft Forms": (r"start time|completion time|last modified time", r"email|name"),
    "Mechanical Turk": (
        r"hit(type)?id|assignment(id|status|durationinseconds)|worktimeinseconds",
        r"(accept|submit|creation|approval|autoapproval|rejection)time|reward|maxassignments"
        r"|\w+approvalrate|\w+inseconds|expiration|title|description|keywords",
    ),
}
_PATTERNS = [tuple(re.compile(part, re.IGNORECASE) for part in each) for each in _PROGRAMS.values()]
_TALLY = re.compile(
    r"(__|N_)?(no_?feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping)|Unassigned_\w+|UNMAPPED|UNINTEGRATED|UNGROUPED",
    re.IGNORECASE,
)
_TRIALS = ["Survey Preview", "Survey Test", "Spam", "preview", "test"]
_MOST_COLUMNS = 5000


def bookkeeping_columns(given: Sequence[str]) -> dict[str, str]:
    """One telling name may be a real variable, so a program must show itself by two."""
    if len(given) > _MOST_COLUMNS:
        return {}
    names, found = [tidy(name) for name in given], set[str]()
    for telling, usual in _PATTERNS:
        own = [name for name in names if telling.fullmatch(name)]
        if own and all(name.endswith("_complete") for name in own):
            shown = "record_id" in names or any(name.startswith("redcap_") for name in names)
        else:
            shown = len(own) > 1 or (bool(own) and sum(map(bool, map(usual.fullmatch, names))) > 2)
        if shown:
            found.update(own, filter(usual.fullmatch, names))
    return {name: BOOKKEEPING for name in given if tidy(name) in found}


def without_previews(grid: Grid) -> Grid:
    """Qualtrics exports the author's own trials among the responses."""
    trials = np.zeros(grid.rows, bool)
    for name in {"Status", "DistributionChannel"} & grid.set_apart.keys():
        trials |= np.isin(grid.texts(grid.names.index(name)), _TRIALS)
    if not 0 < 2 * trials.sum() < grid.rows:
        return grid
    message = f"Left out of {grid.origin} as previews, tests or spam: {trials.sum():,} rows."
    return replace(grid.take(np.flatnonzero(~trials)), notes=[*grid.notes, Note("layout", message)])


def is_tally(name: str) -> bool:
    """A count of the reads that fit no gene, as HTSeq, STAR and featureCounts write it."""
    return _TALLY.fullmatch(name) is not None
