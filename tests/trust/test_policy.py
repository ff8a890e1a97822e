"""Evidence speaks only for the policy that it was gathered under."""

import pytest

SHOP = "Verify the customer before you change an order. Never refund more than the price paid."
CLINIC = "Give no diagnosis. Send anyone with chest pain to the emergency room at once."


@pytest.fixture
def lab(lab):
    lab.rubric.write_text(lab.rubric.read_text() + "sees: [rules]\n")
    for name, text in (("shop", SHOP), ("clinic", CLINIC)):
        (lab.root / f"{name}.yaml").write_text(f"- {{id: {name}, text: {text}}}\n")
        (lab.root / f"{name}.md").write_text(text)
    return lab


def standing(lab, items, *flags):
    return lab.grade(items, *flags)["dimensions"]["outcome"]["standing"]


def told(items, policy):
    system = ({"role": "system", "content": policy(item)} for item in items)
    return [i | {"messages": [s, *i["messages"]]} for i, s in zip(items, system, strict=True)]


@pytest.mark.parametrize("kind", ["yaml", "md"])
def test_a_certificate_does_not_carry_over_to_another_policy_or_to_none(lab, kind):
    items = lab.prepare()
    lab.certify("--policy", f"shop.{kind}")
    assert standing(lab, items, "--policy", f"shop.{kind}") == "certified"
    assert standing(lab, items) == "stale"
    assert standing(lab, items, "--policy", f"clinic.{kind}") == "stale"
    gate = lab.cli("gate", "--min-pass-rate", 0.1, "--json")
    assert (gate.code, gate.json["correction"]) == (3, "none")
    lab.prepare(start=100)  # Labels given under one policy say nothing of another.
    lab.certify("--policy", f"clinic.{kind}")
    assert standing(lab, items, "--policy", f"clinic.{kind}") == "certified"


def test_leaving_out_the_policy_does_not_clear_a_refusal(lab):
    items = lab.prepare()
    lab.errs = set(range(20))
    lab.calibrate("--policy", "shop.yaml")
    assert standing(lab, items) == "refused"


def test_a_judge_that_is_never_shown_the_rules_is_not_bound_to_them(lab):
    lab.rubric.write_text(lab.rubric.read_text().replace("sees: [rules]\n", ""))
    items = lab.prepare()
    lab.certify("--policy", "shop.yaml")
    assert standing(lab, items, "--policy", "clinic.yaml") == "certified"
    assert standing(lab, items, "--policy", "clinic.md") == "stale"


def test_the_configuration_names_the_policy_from_any_folder(lab, monkeypatch):
    lab.configure("policy: shop.yaml")
    items = lab.prepare()
    lab.certify()
    monkeypatch.chdir(lab.root / "datasets")
    assert standing(lab, items) == lab.status()["standing"] == "certified"
    lab.configure("policy: clinic.yaml")
    assert standing(lab, items) == lab.status()["standing"] == "stale"
    assert standing(lab, items, "--policy", "../shop.yaml") == "certified"


@pytest.mark.parametrize("flags", [(), ("--policy", "clinic.yaml")])
def test_a_baseline_under_another_policy_is_refused(lab, flags):
    lab.grade(lab.items(0, 5), "--policy", "shop.yaml")
    lab.cli("gate", "--save-baseline", "base.json")
    lab.grade(lab.items(0, 5), *flags)
    gate = lab.cli("gate", "--baseline", "base.json", "--max-drop", 0.9, "--allow-unproven")
    assert gate.code == 2 and "its policy changed" in gate.err


def test_an_unseen_policy_in_the_transcripts_is_drift_and_a_new_date_or_name_is_not(lab):
    items = lab.prepare()
    lab.write(told(items, lambda _: f"Today is 3 May. You serve Ann.\n{SHOP}"))
    lab.certify()
    dated = told(items[:20], lambda item: f"Today is 9 June. You serve {item['id']}.\n{SHOP}")
    assert standing(lab, dated) == "certified"
    (judge,) = lab.grade(told(items[:20], lambda _: CLINIC))["dimensions"]["outcome"]["judges"]
    assert judge["standing"] == "stale" and "policy (20 of 20 tasks" in judge["reason"]


def test_new_rules_are_no_drift_where_every_item_brings_its_own(lab):
    def own_rule(item):
        word = item["id"][5:].translate(str.maketrans("0123456789", "abcdefghij"))
        return f"x{word:a>3} y{word:a>3} z{word:a>3}"

    lab.write(told(lab.prepare(), own_rule))
    lab.certify()
    assert standing(lab, told(lab.items(2, 18, 500), own_rule)) == "certified"
