"""Writes the generated parts of the reference: `python -m docs.generate`.

The config keys come from the config's JSON Schema, and the commands from their help.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from bot.cli import app
from bot.config.schema import schema_text

REFERENCE = Path(__file__).parent / "reference"
GENERATED = re.compile(r"(?s)(?<=<!-- generated -->\n).*(?=<!-- end of generated -->)")

Schema = dict[str, Any]


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in [head, *rows]]
    lines.insert(1, ["---"] * len(head))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def config_keys() -> Iterator[str]:
    schema = json.loads(schema_text())
    blocks = schema["$defs"]
    watch = blocks["Pattern"] | {"required": ["repo", "workflow"]}  # unless `defaults` has them
    yield from ("## The top level", _keys(schema, ""), "## A watch", _keys(watch, ""))
    yield from _inner_blocks(watch, "", blocks)


def _inner_blocks(block: Schema, prefix: str, blocks: Schema) -> Iterator[str]:
    for key, field in block["properties"].items():
        if reference := _find(field, "$ref"):
            inner = blocks[reference.rpartition("/")[2]]
            yield from (f"### `{prefix}{key}`", _keys(inner, f"{prefix}{key}."))
            yield from _inner_blocks(inner, f"{prefix}{key}.", blocks)


def _keys(block: Schema, prefix: str) -> str:
    required = block.get("required", [])
    fields = sorted(block["properties"].items(), key=lambda item: item[0] not in required)
    rows = (
        [f"`{prefix}{key}`", "Required" if key in required else _default(field), _meaning(field)]
        for key, field in fields
    )
    return table(["Key", "Default", "Meaning"], rows)


def _default(field: Schema) -> str:
    if (default := field.get("default", "")) != "":
        return f"`{default if isinstance(default, str) else json.dumps(default)}`"
    return _description(field).partition("Default: ")[2].removesuffix(".")


def _description(field: Schema) -> str:
    return " ".join(field["description"].split())


def _meaning(field: Schema) -> str:
    meaning = _description(field).partition("Default: ")[0]
    if most := _find(field, "maximum"):
        meaning += f" From {_find(field, 'minimum')} to {most}."
    choices = _find(field, "enum") or []
    if words := [f"`{choice}`" for choice in choices if isinstance(choice, str)]:
        meaning += f" Values: {', '.join(words)}."
    elif examples := _find(field, "examples"):
        meaning += f" For example: {', '.join(f'`{example}`' for example in examples)}."
    return meaning


def _find(field: Schema, keyword: str) -> Any:
    """The keyword's value in the first of the field's forms that has it, or None."""
    if keyword in field:
        return field[keyword]
    forms = [*field.get("anyOf", []), *([field["items"]] if "items" in field else [])]
    return next((found for form in forms if (found := _find(form, keyword)) is not None), None)


def commands() -> Iterator[str]:
    return _command("bot", get_command(app))


def _command(name: str, command: Any) -> Iterator[str]:
    about, _, example = command.help.partition("\n\nExample: ")
    yield from (f"## `{name}`", about)
    if example:
        yield f"```sh\n{example}\n```"
    if command.params:
        yield table(["Argument or flag", "Meaning"], map(_parameter, command.params))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", inner)


def _parameter(parameter: Any) -> list[str]:
    flags = ", ".join(flag for flag in parameter.opts if flag.startswith("-"))
    is_switch = getattr(parameter, "is_flag", False)
    value = "" if is_switch else parameter.metavar or parameter.name.upper()
    meaning = [parameter.help or "", "Required." if parameter.required else ""]
    if parameter.default:
        meaning.append(f"Default: `{parameter.default}`.")
    return [f"`{f'{flags} {value}'.strip()}`", " ".join(meaning)]


def pages() -> dict[Path, str]:
    """Each page that has a generated part, with the text that it should have."""
    parts = {REFERENCE / "config.md": config_keys(), REFERENCE / "commands.md": commands()}
    return {page: _filled(page, "\n\n".join(blocks)) for page, blocks in parts.items()}


def _filled(page: Path, part: str) -> str:
    before, after = GENERATED.split(page.read_text(encoding="utf-8"))
    return f"{before}\n{part}\n\n{after}"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
