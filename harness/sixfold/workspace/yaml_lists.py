"""Adding to a list in a YAML file that a user wrote, without disturbing the rest of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import indent

import yaml

from sixfold.core.errors import InputError
from sixfold.core.settings import Settings, parse_settings
from sixfold.workspace.files import write_whole


def append_to_list(
    path: Path,
    key: str,
    entries: Sequence[Mapping[str, object] | str],
    kind: type[Settings],
    *,
    if_missing: str = "",
) -> None:
    """Add entries to the list under a top-level key. The result must load as `kind`.

    Raises:
        InputError: It would not, or its layout leaves no place for them. Nothing is written.
    """
    addition = yaml.safe_dump(list(entries), sort_keys=False, allow_unicode=True, width=96)
    try:
        text = path.read_bytes().decode() if path.exists() else if_missing
        old = yaml.safe_load(text) or {}
        edited = _with_addition(text.replace("\r\n", "\n").rstrip("\n") + "\n", key, addition)
        new = yaml.safe_load(edited)
        is_faithful = new == {**old, key: [*(old.get(key) or ()), *entries]}
    except (yaml.YAMLError, UnicodeError):
        is_faithful = False
    if not is_faithful:
        raise InputError(f"{path}: cannot add to `{key}` as it is laid out. Add:\n{addition}")
    parse_settings(kind, new, str(path))
    write_whole(path, (edited.replace("\n", "\r\n") if "\r\n" in text else edited).encode())


def _with_addition(text: str, key: str, addition: str) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    found = next((pair for pair in root.value if pair[0].value == key), None) if root else None
    if found is None:
        return f"{text}{key}:\n{indent(addition, '  ')}"
    name, listed = found
    if not listed.value:
        return f"{text[: name.end_mark.index]}:\n{indent(addition, '  ')}" + text[
            listed.end_mark.index :
        ].removeprefix("\n")
    # A block's own end lies past any comments that follow it, which belong to the next key.
    last = listed
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    end = text.index("\n", last.end_mark.index - 1) + 1
    return text[:end] + indent(addition, " " * listed.start_mark.column) + text[end:]
