"""One spelling for the many ways to typeset the same mathematics, LaTeX among them."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, which put no space between words."""

_ACCENTS = re.compile("[\u0300-\u0337\u0339-\u036f]")  # U+0338 is the stroke that makes = into ≠.
_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
_LOWERED = re.compile(r"(?<=\d)(?=[₀-₉])(?<![₀-₉])")
_VULGAR_FRACTION = re.compile("(?=[¼-¾⅐-⅞])")
_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{FIGURE DASH}\N{HYPHEN}", "-")
    | dict.fromkeys("\N{FRACTION SLASH}\N{DIVISION SLASH}÷", "/")
    | dict.fromkeys("\N{MULTIPLICATION SIGN}\N{DOT OPERATOR}", "*")
    | {"\N{ARABIC DECIMAL SEPARATOR}": ".", "\N{ARABIC THOUSANDS SEPARATOR}": ","}
    | {"\N{ARABIC PERCENT SIGN}": "%", "\N{RIGHT SINGLE QUOTATION MARK}": "'", "⩽": "≤", "⩾": "≥"}
)
_COMMANDS = {
    **dict.fromkeys(("times", "cdot"), "*"),
    **dict.fromkeys(("le", "leq", "leqslant"), "≤"),
    **dict.fromkeys(("ge", "geq", "geqslant"), "≥"),
    **dict.fromkeys(("ne", "neq"), "≠"),
    **dict.fromkeys(("left", "right", "displaystyle", "quad", "qquad"), " "),
    "lt": "<",
    "gt": ">",
    "pm": "±",
    "div": "/",
    "approx": "≈",
    "sqrt": "√",
    "pi": "π",
    "infty": "∞",
    "circ": "°",
    "degree": "°",
}
_COMMAND = re.compile(r"\\([a-z]++)")
# In "$5 or $6" the second sign opens a price, and closes no formula.
_FORMULA = re.compile(r"\$\$|(?<![\\\w])\$(?=\S)([^$\n]{1,400}+)(?<=[^\s\\])\$(?!\d)")
_LATEX = (
    (re.compile(r"\{([,.])\}"), r"\1"),
    (re.compile(r"(?<=\d)\\[,; ](?=\d{3}(?!\d))|\\!"), ""),
    (re.compile(r"\\[,;: ()\[\]]"), " "),
    (re.compile(r"\\([%$])"), r"\1"),
    (re.compile(r"\^\{?°\}?"), "°"),
    (re.compile(r"\^\{([-+]?\w++)\}"), r"^\1"),
    (re.compile(r"\\[dt]?frac(\d)(\d)"), r"\\frac{\1}{\2}"),
    (re.compile(r"(?<=\d)(?=\\[dt]?frac)"), " "),
    (re.compile(r"\\[dt]?frac\{(-?[\w.]++)\}\{([\w.]++)\}"), r"\1/\2"),
    (re.compile(r"\\[dt]?frac\{([^{}]{1,200}+)\}\{([^{}]{1,200}+)\}"), r"(\1)/(\2)"),
    (re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\{([^{}]{0,400}+)\}"), r"\1"),
    (re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\b"), ""),
)
_DIGRAPHS = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "+/-": "±", "->": "→", "=>": "→"}
_DIGRAPH = re.compile("|".join(map(re.escape, _DIGRAPHS)))
_POWER = re.compile(r"(?<=\d)\*\*(?=-?\d)")


def plain_notation(text: str) -> str:
    """The text without accents or LaTeX, and with one character for each sign."""
    if not text.isascii():
        # Unicode's own folding would run 10² together as 102, and 1½ as 11/2.
        text = _VULGAR_FRACTION.sub(" ", _LOWERED.sub("_", _RAISED.sub(r"^\g<0>", text)))
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).translate(_PLAIN_SIGNS)
    if "$" in text:
        text = _FORMULA.sub(r"\1", text)
    if "\\" in text or "{" in text:
        text = _COMMAND.sub(lambda match: _COMMANDS.get(match[1], match[0]), text)
        for pattern, plain in _LATEX:
            text = pattern.sub(plain, text)
    return _DIGRAPH.sub(lambda match: _DIGRAPHS[match[0]], _POWER.sub("^", text))
