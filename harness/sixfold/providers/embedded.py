"""The embedded models: fetched and converted once, then run on this machine's CPU."""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sixfold.core.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_TOKENS = 1024
"""The longest prompt. The models' positions are relative, so they read past the 512 of training."""
CONVERSION = 1
"""Raise this when the converted files change."""

_WEIGHTS = "model.safetensors"
_TOKENIZER = "tokenizer.json"
_TOKENIZER_SHA256 = "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a"
_MAX_DISTANCE = 128
_YES = ("▁yes", "▁Yes")
_NOT_YES = ("▁no", "▁No", "▁it", "▁It")  # It was also taught to say "it is not possible to tell".
_SPECIAL = ("<pad>", "</s>", "<unk>")
# The model only ever answers yes or no, so the other 32,000 rows of its output layer are dropped.
_OUTPUTS = (*_SPECIAL, *_YES, *_NOT_YES)
_BATCH_TOKENS = 1024

_log = logging.getLogger(__name__)


class EmbeddedModel(Struct, frozen=True, kw_only=True):
    """One size of Flan-T5, at a pinned commit."""

    repository: str
    commit: str
    weights_sha256: str
    layers: int
    heads: int
    gigabytes: int
    """The size of the download. The converted model takes a quarter of it."""

    @property
    def id(self) -> str:
        return f"{self.repository}@{self.commit}"

    def probability_of_yes(self, prompts: Sequence[str]) -> list[float | None]:
        """For each yes-or-no question, how likely the model's first word is to be yes.

        A prompt longer than `MAX_TOKENS` gets `None`. Nothing is ever cut to fit.
        """
        import numpy as np

        tokens = [_tokenizer(self.folder()).encode(prompt).tokens for prompt in prompts]
        fitting = [place for place, prompt in enumerate(tokens) if len(prompt) <= MAX_TOKENS]
        scores: list[float | None] = [None] * len(prompts)
        if not fitting:
            return scores
        results = _translator(self.folder()).translate_batch(
            [tokens[place] for place in fitting],
            beam_size=1,
            min_decoding_length=0,
            max_input_length=0,
            max_decoding_length=1,
            max_batch_size=_BATCH_TOKENS,
            batch_type="tokens",
            return_logits_vocab=True,
        )
        for place, result in zip(fitting, results, strict=True):
            logits = np.asarray(result.logits[0][0]).ravel()[len(_SPECIAL) :].astype(float)
            weights = np.exp(logits - logits.max())
            scores[place] = float(weights[: len(_YES)].sum() / weights.sum())
        return scores

    def count_tokens(self, text: str) -> int:
        """How much of a prompt this text takes. Texts joined by a space take the sum."""
        return len(_tokenizer(self.folder()).encode(text, add_special_tokens=False))

    def folder(self) -> Path:
        """The converted model, made on first use. After that nothing touches the network."""
        return _converted(self, os.environ.get("SIXFOLD_CACHE"))


BASE = EmbeddedModel(
    repository="google/flan-t5-base",
    commit="7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    weights_sha256="1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
    layers=12,
    heads=12,
    gigabytes=1,
)
LARGE = EmbeddedModel(
    repository="google/flan-t5-large",
    commit="0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    weights_sha256="a9dd06ce490f139af36e9eb77dd3758b4fd07a08a73d5a1abe5ff2591e2d388e",
    layers=24,
    heads=16,
    gigabytes=3,
)
MODELS = {"embedded": BASE, "embedded-large": LARGE}
"""By the name that `--model` takes."""


@cache
def _converted(model: EmbeddedModel, cache_folder: str | None) -> Path:
    from filelock import FileLock
    from platformdirs import user_cache_path

    root = Path(cache_folder).expanduser() if cache_folder else user_cache_path("sixfold")
    name = model.repository.partition("/")[2]
    folder = root.absolute() / f"{name}-{model.commit[:12]}-int8-v{CONVERSION}"
    if folder.is_dir():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                # Renamed only when whole, so a killed process leaves nothing that looks finished.
                partial = Path(f"{folder}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                _convert(model, partial)
                partial.rename(folder)
    except OSError as error:
        raise IncompleteError(
            f"Cannot write the embedded model to {root}: {error.strerror}. "
            f"Set SIXFOLD_CACHE to a folder with {300 * model.gigabytes} MB free."
        ) from error
    return folder


def _original(model: EmbeddedModel, name: str, sha256: str) -> Path:
    """One of the publisher's files, from the user's folder or the hub, checked against the pin."""
    own_folder = os.environ.get("SIXFOLD_MODEL_FILES")
    path = Path(own_folder).expanduser() / name if own_folder else _download(model, name)
    if not path.is_file():
        raise InputError(f"{path} is missing. SIXFOLD_MODEL_FILES must hold {name} of {model.id}.")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            raise InputError(f"{path} is not the {name} of {model.id}. Download it again.")
    return path


def _download(model: EmbeddedModel, name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    if name == _WEIGHTS:
        _log.warning(
            "Preparing the embedded model, once: %s, a %d GB download.",
            model.repository,
            model.gigabytes,
        )
    # The client read the variable of this name when it was imported, perhaps by the host program.
    setting, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        # The model is public, so the user's token has no need to travel.
        return Path(hf_hub_download(model.repository, name, revision=model.commit, token=False))
    except Exception as error:  # The client lets through those of whichever transport it uses.
        from sixfold.providers.scrub import Scrubber

        reason = Scrubber(None).message(str(error))  # It may quote a proxy's address.
        raise IncompleteError(
            f"Cannot download the embedded model, {model.id}: {reason}\n"
            f"Try again, or put its {_WEIGHTS} and {_TOKENIZER} in a folder and name that "
            "in SIXFOLD_MODEL_FILES, or judge with another model (--model)."
        ) from None
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = setting


def _convert(model: EmbeddedModel, folder: Path) -> None:
    """Write the model in CTranslate2's form. Its own converter would need PyTorch."""
    from ctranslate2.specs import Activation, TransformerSpec
    from safetensors.numpy import load_file

    tokenizer_file = _original(model, _TOKENIZER, _TOKENIZER_SHA256)
    weights_file = _original(model, _WEIGHTS, model.weights_sha256)
    folder.mkdir()
    shutil.copyfile(tokenizer_file, folder / _TOKENIZER)
    ids = _tokenizer(folder).get_vocab()
    weights = load_file(weights_file)
    spec = TransformerSpec.from_config(
        model.layers,
        model.heads,
        pre_norm=True,
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    outputs = [ids[token] for token in _OUTPUTS]
    spec.encoder.embeddings[0].weight = weights["shared.weight"][: len(ids)]
    spec.decoder.embeddings.weight = weights["shared.weight"][outputs]
    spec.decoder.projection.weight = weights["lm_head.weight"][outputs]
    _fill_stack(spec.encoder, "encoder", weights)
    _fill_stack(spec.decoder, "decoder", weights)
    spec.register_source_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.register_target_vocabulary(list(_OUTPUTS))
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))


def _fill_stack(stack: Any, side: str, weights: dict[str, Any]) -> None:
    import numpy as np

    def fill_attention(spec: Any, prefix: str, kind: str, fused: Sequence[str]) -> None:
        spec.queries_scale = 1.0
        spec.layer_norm.gamma = weights[f"{prefix}.layer_norm.weight"]
        for linear, parts in zip(spec.linear, fused, strict=True):
            linear.weight = np.concatenate([weights[f"{prefix}.{kind}.{p}.weight"] for p in parts])

    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
    bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    for number, layer in enumerate(stack.layer):
        block = f"{side}.block.{number}.layer"
        fill_attention(layer.self_attention, f"{block}.0", "SelfAttention", ("qkv", "o"))
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = np.int32(_MAX_DISTANCE)
        if side == "decoder":
            fill_attention(layer.attention, f"{block}.1", "EncDecAttention", ("q", "kv", "o"))
        ffn = f"{block}.{2 if side == 'decoder' else 1}"
        layer.ffn.layer_norm.gamma = weights[f"{ffn}.layer_norm.weight"]
        layer.ffn.linear_0.weight = weights[f"{ffn}.DenseReluDense.wi_0.weight"]
        layer.ffn.linear_0_noact.weight = weights[f"{ffn}.DenseReluDense.wi_1.weight"]
        layer.ffn.linear_1.weight = weights[f"{ffn}.DenseReluDense.wo.weight"]


@cache
def _tokenizer(folder: Path) -> "Tokenizer":
    from tokenizers import Tokenizer, normalizers

    try:
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    except Exception as error:  # The library raises nothing narrower.
        raise _damaged(folder, error) from error
    tokenizer.no_truncation()
    # A transcript that holds "</s>" must not end the prompt.
    tokenizer.encode_special_tokens = True
    tokenizer.normalizer = normalizers.Sequence(
        [tokenizer.normalizer, normalizers.Replace("<", "< ")]
    )
    return tokenizer


@cache
def _translator(folder: Path) -> Any:
    from ctranslate2 import Translator

    try:
        # Arithmetic in int8 is faster, but its scores differ by up to 0.1 from one CPU to another.
        return Translator(str(folder), compute_type="float32")
    except RuntimeError as error:
        raise _damaged(folder, error) from error


def _damaged(folder: Path, error: Exception) -> IncompleteError:
    return IncompleteError(
        f"Cannot load the embedded model: {error}. Delete {folder} to have it made again."
    )
