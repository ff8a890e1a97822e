"""Code passes or fails an answer only where it is sure, and leaves the rest to the model."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sixfold
from sixfold.core.verdict import Verdict
from sixfold.judging.checks import cells
from sixfold.judging.checks.quantities import gives_number
from sixfold.judging.checks.text import match_reference

CASES = Path(__file__).parent.parent / "cases"

SAME = [
    ("So x>3.", "x > 3"),
    (r"$x \leq 3$", "x <= 3"),
    ("x ≠ 3", "x != 3"),
    ("It costs 40 €.", "€40"),
    ("It costs US$40.00.", "$40"),
    (r"\boxed{\frac{1}{2}}", "1/2"),
    ("It is ½.", "0.5"),
    ("5 percent", "5%"),
    ("It weighs 5 KG.", "5 kg"),
    ("It is \N{MINUS SIGN}7.", "-7"),
    ("1.5e3", "1,500"),
    ("答案是三。", "三"),
    ("正确。", "正确"),
    ("Not Lyon, but Paris.", "Paris"),
    ("Jean Paul Sartre wrote it.", "Jean-Paul Sartre"),
    ("3 + 4 = 7", "7"),
    ("Bergen is big. The answer is Oslo.", "Oslo"),
    ("The interval is [0, 1).", "[0, 1)"),
    ("It ran 1914\N{EN DASH}1918.", "1914-1918"),
    ("- **42**", "42"),
    ("It is 20 °C.", "20°C"),
]
DIFFERENT = [
    *(("Oslo is big. Answer: Bergen.", "Oslo"), ("Oslo. Wait, it is Bergen.", "Oslo")),
    *(("x < 3", "x > 3"), ("x ≥ 3", "x > 3"), ("x ≠ 3", "x = 3"), ("x > 3", "3"), ("-x", "x")),
    *(("a - b", "a + b"), ("a/b", "a*b"), ("2x + 1", "2(x + 1)"), ("x + 1 + y", "x + 1")),
    *(("(0, 1]", "[0, 1)"), ("x^2", "x"), ("x²", "x2"), ("10²", "102"), ("1½", "11/2")),
    *((r"\sqrt{2}", "2"), (r"2\pi", "2"), (r"\frac{1}{2}", "2"), ("±3", "3"), ("2x", "x")),
    *(("€40", "$40"), ("40", "$40"), ("C$40", "$40"), ("$40 CAD", "$40"), ("$40k", "$40")),
    *(("5%", "5"), ("5", "5%"), ("5 g", "5 kg"), ("5 m/s", "5 m"), ("5 m²", "5 m")),
    *(("5 mW", "5 MW"), ("20°F", "20°C"), ("\N{EN DASH}7", "7"), ("minus 7", "7")),
    *(("1.5e-3", "1.5"), ("3,5", "5"), ("Es sind 1.250 Liter", "1.25"), ("10-20", "20")),
    *(("more than 20", "20"), ("twenty-seven", "seven"), ("seven hundred", "seven")),
    *(("答案是十三。", "三"), ("不正确", "正确"), ("東京都", "京都"), ("不是北京", "北京")),
    *(("東京ではありません", "東京"), ("三十", "三"), ("ไม่ถูก", "ถูก"), ("5万", "5")),
    *(("It is not Paris.", "Paris"), ("Paris isn't it.", "Paris"), ("Paris or Lyon", "Paris")),
    *(("non-toxic", "toxic"), ("A-", "A+"), ("O-", "O+"), ("C#", "C++"), ("👎", "👍")),
    *(("It is A-.", "A"), ("I'd say B", "I"), ("C♯", "C")),
]


@pytest.mark.parametrize(("answer", "reference"), SAME)
def test_another_spelling_of_the_reference_passes(item, result, answer, reference):
    assert result(item(answer, references=(reference,)), kind="reference") == "pass"


@pytest.mark.parametrize(("answer", "reference"), DIFFERENT)
def test_a_sign_unit_or_denial_is_never_dropped(answer, reference):
    assert match_reference(answer, [reference]) in ("doubtful", "absent")


@pytest.mark.parametrize(
    ("answer", "reference"),
    [("seven", "7"), ("40 dollars", "$40"), ("서울입니다", "서울"), ("我住在北京市", "北京")],
)
def test_a_strict_check_does_not_fail_what_it_cannot_read(item, result, answer, reference):
    assert result(item(answer), kind="reference", value=reference, strict=True) == "needs_model"


GIVEN = [
    *(
        ("温度是-7度。", -7),
        ("It is \N{EN DASH}7.", -7),
        ("-$7", -7),
        ("$-7$", -7),
        ("1.5E+3", 1500),
    ),
    *(
        ("1.5 \N{MULTIPLICATION SIGN} 10⁻³ g", 0.0015),
        (r"$1.5\times10^{-3}$", 0.0015),
        ("10²", 100),
    ),
    *((r"\boxed{12{,}500}", 12500), (r"12\,500", 12500), (r"$-\dfrac{3}{4}$", -0.75), ("1½", 1.5)),
    *(("1.249,50 €", 1249.5), ("1'249.50", 1249.5), ("₹1,23,456", 123456), ("1.234.567", 1234567)),
    *(("Es sind 3,5 Liter.", 3.5), ("Il y a 1 249,5 kg", 1249.5), ("٣٫٥", 3.5), ("５６", 56)),  # noqa: RUF001
    *(("3.5万", 35000), ("25%", 0.25), ("25%", 25), ("two thousand and five", 2005), ("One.", 1)),
    *(("7 * 8 = 56", 56), ("The total is **56**.", 56), ("- 56", 56), ("| a | 56 |", 56)),
]
NOT_GIVEN = [
    *(("It is \N{EN DASH}7 degrees.", 7), ("It is 7.", -7), ("It is 10² cm", 102), ("1.5e-3", 3)),
    *(("7 * 8 = 54", 56), ("54 km", 56), ("1.249,50", 50), (r"\boxed{12{,}500}", 500), ("", 0)),
    *(("Two hundred and two", 2), ("$1,250", 250)),
]
UNSURE = [
    *((r"7 * 8 = 56. Halved: \boxed{28}", 56), ("It is 56. Actually, 54.", 56)),
    *(("1,250", 1.25), ("Es sind 1.250 Liter.", 1.25), ("Es sind 1.250 Liter.", 1250), ("3,5", 5)),
    *(("Es sind sieben, in 2 Körben.", 7), ("答案是十三", 13), ("A dozen, in 2 boxes.", 12)),
    *(("None of the 3.", 0), ("I cannot say.", 0), ("No one knows.", 1), ("minus 7", -7)),
    *(
        ("minus 7", 7),
        ("7 below zero", -7),
        ("7 below zero", 7),
        ("A loss of $7.", -7),
        ("5k", 5000),
    ),
    *(("1.5 kg", 1500), ("1 hour 30 minutes", 90), ("1.5 million", 1.5), ("1/3", 0.333)),
    *((r"2\sqrt{3}", 2), (r"2\sqrt{3}", 3.46), ("7 * 8", 56), ("7 * 8", 8), ("It is not 56.", 56)),
    *(("55 or 56", 56), ("50 to 60", 60), ("x < 3", 3), ("two thirds", 2), ("7/10", 7)),
    *(("nineteen eighty-four", 1984), ("0.25", 25), ("0x1F", 31), ("1:30", 90)),
]


@pytest.mark.parametrize(
    ("answer", "number", "expected"),
    [
        (answer, number, expected)
        for expected, cases in (("pass", GIVEN), ("fail", NOT_GIVEN), ("needs_model", UNSURE))
        for answer, number in cases
    ],
)
def test_a_number_is_decided_only_where_it_has_one_reading(item, result, answer, number, expected):
    assert result(item(answer), kind="number", value=number) == expected


def _spellings(cents):
    english = f"{abs(cents) / 100:,.2f}"
    swapped = english.translate(str.maketrans(",.", ".,"))
    bodies = [
        *(english, english.replace(",", ""), english.replace(",", "'"), swapped),
        *(swapped.replace(".", "\u202f"), english.replace(",", "{,}"), f"{abs(cents)}e-2"),
        rf"{abs(cents)} \times 10^{{-2}}",
    ]
    signs = ("-", "\N{MINUS SIGN}", "\N{EN DASH}") if cents < 0 else ("", "")
    return [sign + body for sign in signs for body in bodies]


def test_no_spelling_of_a_number_fails_it_or_passes_another(item, report):
    rng = random.Random(7)
    frames = (
        "{}",
        "The total is {}.",
        "Das kostet {} €.",
        "答案是{}。",
        r"$\boxed{{{}}}$",
        "**{}**",
    )
    for _ in range(150):
        cents = rng.choice((-1, 1)) * rng.randrange(1, 10 ** rng.randint(2, 10))
        answer = rng.choice(frames).format(rng.choice(_spellings(cents)))
        wrong = rng.choice((-cents, cents * 10, cents + 100, abs(cents) % 100 * 100 + 1)) / 100
        right_one, wrong_one = (
            item(answer, fields={"n": number}) for number in (cents / 100, wrong)
        )
        assert not report(right_one, kind="number", field="n").findings, answer
        found = report(wrong_one, kind="number", field="n")
        assert found.findings or found.undecided or wrong == cents / 100, (answer, wrong)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("0159 .,'-/^e$%\\{}()x²½万٣₂!*_frac", max_size=30), st.text(max_size=8))
def test_any_text_gets_an_answer(answer, reference):
    assert gives_number(answer, Fraction(5)) in (True, False, None)
    assert match_reference(answer, [reference, answer]) == ("equal" if answer.strip() else "absent")


@pytest.mark.parametrize(
    ("cell", "number"), [("1.249,50", 1249.5), ("\N{MINUS SIGN}7", -7), ("3/4", 0.75), ("40 €", 40)]
)
def test_the_expected_number_is_read_the_same_way(cell, number):
    assert cells.number(cell) == number


def test_the_model_decides_what_code_cannot(item, report):
    found = report(item("Es sind sieben."), kind="number", value=7)
    for status in ("pass", "fail"):
        assert found.settle(Verdict(status)).status == status
    assert found.settle(None).status == "undecided"


def test_the_reported_cases(workspace):
    files = [CASES / "reference-false-pass.jsonl", CASES / "number-forms.jsonl"]
    run = sixfold.grade(files, model="checks", dimensions=["outcome"])
    passed = {item.id for item in run.items if item.status == "pass"}
    assert len(run.items) == 11
    assert passed == {item.id for item in run.items if item.id.startswith("right-")}
