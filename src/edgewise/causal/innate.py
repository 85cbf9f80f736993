"""The usual names of what nothing in a study causes, such as age and sex."""

import re

_INNATE = re.compile(
    r"(age|sex|gender|male|female|race|ethnicity|ethnic|ethnic_?group|birth_?year|year_?of_?birth"
    r"|yob|ridageyr|riagendr|ridreth)(_?(\d+|years?|yrs?|group|band|cat|baseline|at_?baseline))?"
)


def is_innate(name: str) -> bool:
    return _INNATE.fullmatch(re.sub(r"[ .-]", "_", name.casefold())) is not None
