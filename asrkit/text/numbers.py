"""The ways in which a numeral may be read aloud. The words of each language are num2words's."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache

from asrkit.errors import unknown

_LONGEST = 15  # digits, of a number that is read as a whole
_CODE = 7  # So many digits with no separator are more often a code than a quantity.
_DECIMAL_POINT = {"am", "ar", "bn", "cy", "en", "fa", "he", "hi", "ja", "kn", "ko", "te", "th", "zh"}
_YEARS_IN_HUNDREDS = {"de", "en", "nl"}
_CURRENCIES = {"$": ("dollar", "cent", "cents"), "€": ("euro", "cent", "cents"), "£": ("pound", "penny", "pence")}
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "@": "at", "%": "percent", "°": "degrees"}
_NUMBER = r"(?P<number>\d+(?:[.,]\d+)*)"
_ANY = re.compile(_NUMBER)
_ENGLISH = re.compile(
    rf"(?P<minus>(?<![^\s(])[-−])?(?P<currency>[$€£])?{_NUMBER}(?P<ending>(?:st|nd|rd|th|['’]?s|:00)\b)?"
    r"(?P<scale>(?(currency) (?:thousand|[mb]illion|trillion)\b|(?!)))?|(?P<sign>[&+=@%°])",
    re.IGNORECASE,
)


def has_words(language: str) -> bool:
    """Whether numerals can be read in ``language``."""
    return re.split("[-_]", language.lower())[0] in _codes()


@cache
def language_code(language: str) -> str:
    """num2words's name for ``language``, such as "pt_BR" for "pt-br" and "de" for "de-AT"."""
    if not has_words(language):
        raise unknown("language for numerals", language, _codes())
    wanted = language.lower().replace("-", "_")
    return next((code for code in _codes() if code.lower() == wanted), wanted.partition("_")[0])


def language_of(knows: Callable[[str], bool]) -> str | None:
    """The language of which a vocabulary ``knows`` the most numbers up to twenty, if that is three or more."""
    counts = {code: len(set(filter(knows, _first_numbers(code)))) for code in _codes()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= 3 else None


def parts(text: str, language: str) -> Iterator[list[str]]:
    """``text`` cut around its numerals. Each part is a list of the ways to say it, with the likeliest first.

    >>> list(parts("B12s", "en"))
    [['B'], ['twelves', 'one twos'], ['']]
    """
    end = 0
    for match in (_ENGLISH if language.startswith("en") else _ANY).finditer(text):
        yield [text[end : match.start()]]
        said = _english(match, language) if match.re is _ENGLISH else _number(match["number"], language)
        yield list(dict.fromkeys(" ".join(re.split(r"[\s,-]+", each.strip())) for each in said))
        end = match.end()
    yield [text[end:]]


def _english(match: re.Match[str], language: str) -> list[str]:
    if match["sign"]:
        return [_SIGNS[match["sign"]]]
    number, ending = match["number"], (match["ending"] or "").lower()
    said = _number(number, language)
    if match["currency"]:
        said = _price(number, _CURRENCIES[match["currency"]], match["scale"] or "", language)
    elif ending == ":00":
        said = [f"{said[0]} o'clock", said[0], f"{said[0]} hundred"]
    elif ending.endswith("s"):
        said = [re.sub("y$", "ie", re.sub("x$", "xe", each)) + "s" for each in said]
    elif ending and (digits := number.replace(",", "")).isdecimal() and len(digits) <= _LONGEST:
        said = _with_and_without_and([_words(int(digits), language, "ordinal")])
    return [f"minus {each}" for each in said] + said if match["minus"] else said


def _price(number: str, units: tuple[str, str, str], scale: str, language: str) -> list[str]:
    whole, _, cents = number.partition(".")
    if scale or len(cents) != 2 or not cents.isdecimal():
        unit = units[0] + "s" * bool(scale or number != "1")
        return [f"{each}{scale} {unit}" for each in _number(number, language, quantity=True)]
    large, small = _price(whole, units, "", language), _words(int(cents), language)
    if not int(cents):
        return large
    named = f"{small} {units[1 if int(cents) == 1 else 2]}"
    said = [f"{large[0]} and {named}", f"{large[0]} {named}", f"{large[0]} {small}"]
    return [*said, f"{large[0].rpartition(' ')[0]} {small}"] if whole.strip("0") else [named]


def _number(number: str, language: str, quantity: bool = False) -> list[str]:
    point, comma = ".," if language[:2] in _DECIMAL_POINT else ",."
    grouped = rf"(\d{{1,3}}(?:{re.escape(comma)}\d{{3}})+|\d+)(?:{re.escape(point)}(\d+))?"
    if not (match := re.fullmatch(grouped, number)):  # A date, a version or a list.
        return [" ".join(_whole(each, language)[0] for each in re.split("[.,]", number))]
    whole, fraction = match[1].replace(comma, ""), match[2]
    if not fraction:
        return _whole(whole, language, quantity or comma in number)
    if language.startswith("en"):
        said = [f"{_whole(whole, language, True)[0]} point {each}" for each in _digits(fraction, language)]
        return said + [each.partition(" ")[2] for each in said if whole == "0"]
    said = [_words(Decimal(f"{whole}.{fraction}"), language)] if len(whole + fraction) <= _LONGEST else []
    return [*filter(None, said), *_digits(whole + fraction, language)]


def _whole(digits: str, language: str, quantity: bool = False) -> list[str]:
    spelt = _digits(digits, language)
    if len(digits) > _LONGEST:
        return spelt
    value = int(digits)
    said = [_words(value, language)]
    if len(digits) == 4 and not quantity and language[:2] in _YEARS_IN_HUNDREDS:
        said.insert(0 if 1100 <= value < 2100 else 1, _words(value, language, "year"))
    if language.startswith("en"):
        said = _with_and_without_and(said)
        said += [re.sub("^one(?= (hundred|thousand|million))", "a", each) for each in said]
        if len(digits) == 3 and value > 100 and value % 100 >= 10 and not quantity:
            said.append(f"{_words(value // 100, language)} {_words(value % 100, language)}")
    said = list(filter(None, said))
    if quantity:
        return said or spelt
    return spelt + said if len(digits) >= _CODE or not int(digits[0]) else said + spelt


def _digits(digits: str, language: str) -> list[str]:
    said = " ".join(_first_numbers(language)[int(digit)] for digit in digits)
    return [said, said.replace("zero", "oh")] if language.startswith("en") else [said]


def _with_and_without_and(said: Iterable[str]) -> list[str]:
    return [form for each in said for form in (each.replace(" and ", " "), each)]


def _words(value: int | Decimal, language: str, kind: str = "cardinal") -> str:
    """Nothing, if the library cannot say it."""
    from num2words import num2words

    try:
        return str(num2words(value, lang=language, to=kind))
    except ArithmeticError, AttributeError, LookupError, NotImplementedError, TypeError, ValueError:
        return ""


@cache
def _first_numbers(language: str) -> list[str]:
    return [_words(value, language) for value in range(21)]


@cache
def _codes() -> list[str]:
    """A language comes before its regional forms. Amharic is left out, as the library never ends on large numbers."""
    from num2words import CONVERTER_CLASSES

    return sorted(CONVERTER_CLASSES.keys() - {"am"}, key=lambda code: (code != "en", code))
