"""The words for an answer that was not given."""

import re
import unicodedata
from functools import lru_cache

_ONE = (
    r"(i )?(don ?t|do not|doesn ?t|does not|didn ?t|did not|can ?t|can ?not) "
    r"(know|remember|recall|say|tell|choose|apply|answer|respond|(wish|want) to \w+)"
    r"|(i )?(d |would )?(prefers?|preferred|rather|choose) not( to)?( \w+)?"
    r"|(respondent )?refus(ed?|al)( to \w+)?|declined?( to \w+)?"
    r"|no (answer|response|reply)( given)?|no (data|information|opinion|comment|idea)"
    r"|non ?response"
    r"|not (sure|known|applicable|available|asked|answered|ascertained|assessed|collected|done"
    r"|given|measured|provided|recorded|reported|specified|stated|tested|in universe)"
    r"|(item |schedule )?(not |in)applicable|unknown|unsure|unanswered|undisclosed|withheld"
    r"|(valid |legitimate )?skip(ped)?|(system |user )?missing|missing (data|value)|dk( nr| ref)?"
    r"|weiss nicht|keine angabe|verweigert|unbekannt|ne sait pas|(je )?ne sais pas|nsp|refus"
    r"|sans reponse|inconnu|no sabe|no contesta|no responde|ns nc|desconocido|nao sabe"
    r"|nao respondeu|non so|non risponde|weet niet|geen antwoord|onbekend"
)
# A code may stand before or after the words, and several may be joined: "(9) Refused/Don't know".
_REFUSAL = re.compile(rf"(\d+ )?({_ONE})(( or| and)? ({_ONE}|na|n a|blank))*( \d+| vol)?")
_LONGEST = 80


@lru_cache(maxsize=4096)
def is_refusal(label: str) -> bool:
    return len(label) <= _LONGEST and _REFUSAL.fullmatch(plain_words(label)) is not None


def plain_words(label: str) -> str:
    """In lower case, without accents, and with one space for any punctuation."""
    if not label.isascii():
        letters = unicodedata.normalize("NFKD", label)
        label = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))
