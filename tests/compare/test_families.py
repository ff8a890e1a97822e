import pytest

from sixfold.providers.family import Lineage, families_of

FAMILIES = {
    "cerebras": "cerebras-gpt cerebras/Cerebras-GPT-13B huggingface/cerebras/Cerebras-GPT-111M",
    "openai": "cerebras/gpt-oss-120b databricks/databricks-gpt-5 ft:gpt-4o:acme:claude-like:x",
    "bigscience": "bloom bigscience/bloomz-7b1",
    "meta": "opt facebook/opt-125m facebook/opt-iml-max-30b Sao10K/L3.3-70B-Euryale-v2.3",
    "01-ai": "yi 01-ai/Yi-34B-Chat ollama/yi:34b fireworks_ai/accounts/fireworks/models/yi-large",
    "shanghai-ai-lab": "internlm internlm/internlm2_5-20b-chat",
    "mistral": "Open-Orca/Mistral-7B-OpenOrca prometheus-eval/prometheus-7b-v2.0 openchat-3.5",
    # A fine-tune belongs to its base too, even where its name leaves that out.
    "meta nous": "nousresearch/hermes-4-405b Hermes-3-Llama-3.1-70B",
    "meta perplexity": "perplexity/sonar-pro",
    "deepseek perplexity": "perplexity/r1-1776 sonar-reasoning-pro",
    "deepseek microsoft": "azure_ai/MAI-DS-R1",
    "allenai meta": "allenai/tulu-2-dpo-70b",
    "meta nvidia": "ollama/nemotron:70b",
    "": "NousResearch/Hermes-4-14B WizardCoder-Python-34B allenai/Molmo-72B stablelm-zephyr-3b"
    " Helsinki-NLP/opus-mt-en-de gpt-sw3 prompt-opt step-2 yi-agent",
}


@pytest.mark.parametrize(("families", "names"), FAMILIES.items(), ids=list(FAMILIES))
def test_open_models_and_their_fine_tunes(families, names):
    found = {name: " ".join(sorted(families_of(name))) for name in names.split()}
    assert found == dict.fromkeys(names.split(), families)


@pytest.mark.parametrize(
    ("author", "models", "is_kin", "is_stranger"),
    [
        ("gpt-4o", [], True, False),
        ("acme", ["claude-sonnet-4"], False, True),
        ("acme", ["claude-sonnet-4", "gpt-4o-mini"], True, False),
        ("acme", ["in-house", "gpt-4o-mini"], True, False),
        ("acme", ["in-house", "claude-sonnet-4"], False, False),
        (None, [], False, False),
    ],
)
def test_a_sub_agent_makes_kin_and_only_a_known_main_model_makes_a_stranger(
    author, models, is_kin, is_stranger
):
    judge = Lineage.of_judge("openai/gpt-5", ["openai"])
    work = Lineage.of_work(author, models, families_of)
    assert (judge.is_kin(work), judge.is_stranger(work)) == (is_kin, is_stranger)


def test_a_model_of_no_known_family_is_still_kin_to_its_own_work():
    judge = Lineage.of_judge("gateway/In-House", [])
    assert judge.is_kin(Lineage.of_work("in-house", [], families_of))
