"""Taking secrets out of what a provider, a proxy or a library says, before anything keeps it."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote
from urllib.request import getproxies

from msgspec.structs import replace

from sixfold.providers.call import ProviderError, Reply
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import api_key

_MASK = "[key]"
_KEY_SHAPED = re.compile(
    r"\b(sk-|xai-|gsk_|hf_|AIza)[\w*.-]{8,}|(?<=Bearer )[\w.~+/=-]{8,}|(?<=[?&]key=)[^\s&'\"]+"
    r"|(?<=://)[^\s/]{1,500}(?=@)"
)
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_KEY = 6
_SHORTEST_SECRET = 8
# A server that wants no real key is given a word such as "ollama", which honest replies hold too.
_PLAIN_WORD = re.compile(r"[a-z]{1,12}|\d{1,7}")


class Scrubber:
    """Knows the key that is sent and the proxies' passwords, in each form that they travel in.

    Args:
        key: `None` if a library chose the credentials: any in the environment may then be quoted.
    """

    def __init__(self, key: str | None) -> None:
        secrets = [key] if key else list(_in_environment())
        for proxy in getproxies().values():
            secrets += _proxy_secrets(proxy)
        forms = {form for one in secrets for form in (one, one.replace("/", "\\/"))}
        self._secrets = sorted((s for s in forms if len(s) >= _SHORTEST_KEY), key=len, reverse=True)
        self._unmistakable = [one for one in self._secrets if not _PLAIN_WORD.fullmatch(one)]

    @classmethod
    def of(cls, spec: ModelSpec) -> "Scrubber":
        with suppress(ProviderError):  # A missing key is reported by whoever needs it.
            return cls(api_key(spec))
        return cls(None)

    def message(self, text: str) -> str:
        """An error's text, without these secrets or anything else that looks like one."""
        return _KEY_SHAPED.sub(_MASK, _without(self._secrets, text))

    def reply(self, reply: Reply) -> Reply:
        """Only known secrets go: a key that the graded agent leaked is a judge's evidence."""
        for name in ("text", "served", "system_fingerprint"):
            text = getattr(reply, name)
            if text and (clean := _without(self._unmistakable, text)) != text:
                reply = replace(reply, **{name: clean})
        return reply


def _without(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, _MASK)
    return text


def _in_environment() -> Iterable[str]:
    values = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    return (value for value in values if len(value) >= _SHORTEST_SECRET)


def _proxy_secrets(address: str) -> list[str]:
    # Split by hand: errors quote the very addresses that a URL parser refuses.
    login = address.split("://", 1)[-1].rpartition("@")[0]
    if not login:
        return []
    password = login.partition(":")[2]
    header = b64encode(unquote(login).encode(errors="replace")).decode()
    return [login, unquote(login), header, password, unquote(password)]
