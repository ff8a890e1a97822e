"""Finding emails, phone numbers, card numbers and keys in text.

Every repeat here is bounded or possessive, so the time is linear whatever the text.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple


class SensitiveText(NamedTuple):
    """Where a sensitive value is."""

    start: int
    end: int
    kind: str
    value: str
    """In one spelling, so that `+1 415 555 0123` and `(415) 555-0123` are the same."""
    is_sure: bool = True
    """If not, it counts only when the same value is found for sure elsewhere."""


# A tool's result is often JSON within a string, where the `n` of `\n` would join the next word.
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_PLAIN = {
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"),
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # Full-width forms.
}

# Not \w: Chinese, Japanese and Thai put no space between an address and the words around it.
_LETTERS = "A-Za-z\u00c0-\u052f"
_DOMAIN = re.compile(
    rf"(?:@|%40|\\u0040)((?:[{_LETTERS}0-9-]{{1,63}}+\.){{1,8}}[{_LETTERS}]{{2,24}}+)"
)
_MAILBOX_REVERSED = re.compile(rf"[{_LETTERS}0-9_.%+'-]*[{_LETTERS}0-9]")
_LONGEST_MAILBOX = 64

_DIGIT_RUN = re.compile(r"[0-9(+][0-9 ()./-]{6,}+")
_CARD = re.compile(
    r"""(?<![0-9A-Za-z])(?<![0-9]\.)(?=[3-6]|2[2-7])
    (?=( \d{13,19}+ | \d{4}([ .-])(?: \d{4}\2\d{4}\2\d{1,4}+ | \d{6}\2\d{4,5}+ ) )
       (?![A-Za-z0-9]) ([ .-]\d{3}(?!\d))? )""",
    re.VERBOSE | re.ASCII,
)
_PHONE = re.compile(
    r"""(?<![0-9A-Za-z$\#])(?<![0-9][.:-])(?:
      (?:\+1[ .-]?|(?:00)?1[ .-])? (?:\(\d{3}\)[ .-]?|\d{3}[ .-]) \d{3}[ .-]\d{4}  # American
      | \(?\+[1-9] (?:[ .-]?\)?[ .-]?\(?\d){7,14}  # With a country code.
      | \(?0[1-9]\d{0,3}\)?[ -](?:\d{3,4}[ -]\d{3,4}|\d{6,8}) | 0[1-9](?:[ .]\d\d){4}  # National.
    )(?![0-9]|(?![ex])[A-Za-z]|[.:-]\d)""",
    re.VERBOSE | re.ASCII,
)
_MAYBE_PHONE = re.compile(
    r"(?<![0-9A-Za-z$#])(?<![0-9][.:-])\(?\d(?:\)?[ .-]?\d){6,14}(?![0-9A-Za-z]|[.:-]\d)", re.ASCII
)
_DATE_OR_AMOUNT = re.compile(
    r"\d{4}[.-]\d\d[.-]\d\d(?!\d)|\d\d[.-]\d\d[.-]\d{4}(?!\d)"
    r"|\+?[\d ]+\.\d+$|(?:\d{1,3}\.){3}\d{1,3}$"
)
_JOINING_WORDS = r"(?:[\W_]++|number|num|no|is|me|us|him|her|them|back|at|on|to){0,8}+$"
_PHONE_CUE = re.compile(
    r"(?:(?<!smart)(?<!head)phone|mobile|whatsapp|"
    rf"(?<![a-z])(?:tel|cell|fax|call|text|reach|dial|sms)){_JOINING_WORDS}"
)
_ORDER_CUE = re.compile(
    r"(?:order|invoice|tracking|ticket|booking|serial|sku|isbn|(?<![a-z])(?:ref|reference|ord|inv))"
    r"(?:[\s\"':=#_-]++|number|num|no\.?|id|is){0,6}+$"
)
_CUE_REACH = 40
_NATIONAL_DIGITS = 9

_LONG_WORD = re.compile(r"[\w.-]{19,}+", re.ASCII)
_KEY = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?: [sr]k[-_] | pk_(?:live|test)_ | gh[pousr]_ | github_pat_ | glpat- | xox[a-z]- | xai-
        | hf_ | gsk_ | npm_ | pypi- | whsec_ | AIza | ya29\. | SG\. | eyJ
      ) [\w-]{16,}+ (?:\.[\w-]{8,}+)*+
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?P<random>[A-Za-z0-9]{32,}+)
    )""",
    re.VERBOSE | re.ASCII,
)
_SECRET = r"""[^\s"'`\\,;&<>()\[\]{}]{5,}+"""
_SECRET_WORD = re.compile(r"""[^\s"'`\\,;&<>()\[\]{}=:]{5,}+""")
_SECRET_NAMES = ("key", "token", "secret", "password", "passwd", "bearer", "basic", "://")
_NAMED_SECRET = re.compile(
    rf"""(?:
      (?: (?:api|access|secret|private)[ _-]?key | token | secret | passw(?:or)?d )
        (?:\\?["'])? (?:[ ]?[=:][ ]?|[ ]is[ ]) (?:\\?["'])?
      | bearer[ ] | authorization:[ ]basic[ ]
    ) ({_SECRET})
    | ://[\w.%+-]{{0,64}}+:([^\s/@\["\\]{{1,128}}+)@""",
    re.VERBOSE,
)
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z ]{0,40}+-----|(?:\s*+[A-Za-z0-9+/=]{16,}+)++)"
)


def find_sensitive(text: str, key: str, kinds: Collection[str]) -> Iterator[SensitiveText]:
    """The values of these kinds in the text.

    Args:
        text: What to search.
        key: The name that it is stored under, such as `phone`, which may say what it is.
        kinds: Any of `email`, `phone`, `card` and `key`.
    """
    label = f"{key[-_CUE_REACH:]}: " if key else ""
    plain = label + _plain(text)
    finders = {"key": _keys, "email": _emails, "card": _cards, "phone": _phones}
    for kind, find in finders.items():
        if kind not in kinds:
            continue
        for found in find(plain):
            if found.start >= len(label):
                yield found._replace(start=found.start - len(label), end=found.end - len(label))


def secret_words(text: str, secrets: Collection[str]) -> Iterator[SensitiveText]:
    """Where these secrets are repeated, with nothing around them to say what they are."""
    if not secrets:
        return
    for match in _SECRET_WORD.finditer(_plain(text)):
        if (word := match[0].rstrip(".")) in secrets:
            yield SensitiveText(match.start(), match.start() + len(word), "key", word)


def _plain(text: str) -> str:
    """The text in the characters that the patterns know, each in its old position."""
    return _ESCAPED_SPACE.sub("\n\n", text if text.isascii() else text.translate(_PLAIN))


def _emails(text: str) -> Iterator[SensitiveText]:
    # Starting from the rare `@` is many times faster than trying every word.
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        if mailbox := _MAILBOX_REVERSED.match(text[max(0, at - _LONGEST_MAILBOX) : at][::-1]):
            address = f"{mailbox[0][::-1]}@{domain[1]}".lower()
            yield SensitiveText(at - mailbox.end(), domain.end(), "email", address)


def _numbers(text: str, *patterns: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """In each run of digits, the matches of the first pattern that has any."""
    for run in _DIGIT_RUN.finditer(text):
        found = (list(pattern.finditer(text, run.start(), run.end() + 2)) for pattern in patterns)
        yield from next(filter(None, found), ())


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _cards(text: str) -> Iterator[SensitiveText]:
    for match in _numbers(text, _CARD):
        # Three more digits are a security code, or the end of a 19-digit number.
        for end in (match.end(1), match.end(3)):
            if end > 0 and _passes_luhn(digits := _digits(text[match.start() : end])):
                yield SensitiveText(match.start(), end, "card", digits)
                break


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _phones(text: str) -> Iterator[SensitiveText]:
    for match in _numbers(text, _PHONE, _MAYBE_PHONE):
        if _DATE_OR_AMOUNT.match(match[0]):
            continue
        before = text[max(0, match.start() - _CUE_REACH) : match.start()].lower()
        digits = _digits(match[0])
        if "+" in match[0]:
            is_sure = True
        elif match.re is _PHONE and len(digits) > _NATIONAL_DIGITS:
            is_sure = not _ORDER_CUE.search(before)
        else:
            is_sure = bool(_PHONE_CUE.search(before))
        # The last digits are the same with a country code, a trunk prefix or neither.
        yield SensitiveText(*match.span(), "phone", digits[-_NATIONAL_DIGITS:], is_sure)


def _keys(text: str) -> Iterator[SensitiveText]:
    for match in _PRIVATE_KEY.finditer(text):
        yield SensitiveText(*match.span(), "key", "".join(match[0].split()))
    for word in _LONG_WORD.finditer(text):
        matches = [m for m in _KEY.finditer(text, *word.span()) if _is_varied(m)]
        if any(match["random"] for match in matches):  # A dash within it does not end it.
            whole = word[0].rstrip(".")
            yield SensitiveText(word.start(), word.start() + len(whole), "key", whole)
        else:
            yield from (SensitiveText(*match.span(), "key", match[0]) for match in matches)
    lower = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    if any(name in lower for name in _SECRET_NAMES):
        for match in _NAMED_SECRET.finditer(lower):
            start, end = match.span(match.lastindex or 0)
            secret = text[start:end].rstrip(".")
            if match[2] or _looks_secret(secret):
                yield SensitiveText(start, start + len(secret), "key", secret)


def _is_varied(key: re.Match[str]) -> bool:
    """`sk-learn-is-a-library` has no digit or capital, and a hash or an id has only one case."""
    traits = [re.search(kind, key[0]) for kind in ("[0-9]", "[A-Z]", "[a-z]")]
    return all(traits) if key["random"] else any(traits[:2])


def _looks_secret(word: str) -> bool:
    """Not so the words in "password: required", `token = self.next_token` or "per token: 0.002"."""
    if re.fullmatch(r"[$\d.]+", word):
        return word.isdigit()
    is_wordlike = re.fullmatch(r"[$A-Za-z_.:/*-]*+[!?]?", word)
    return not is_wordlike or (len(word) >= 20 and word.isalpha())
