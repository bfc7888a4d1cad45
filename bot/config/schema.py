"""The config's JSON Schema, for editors: `python -m bot.config.schema > config/bot.schema.json`."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from bot.config.model import Config
from bot.core.durations import format_duration


class _AsLenientAsTheReader(GenerateJsonSchema):
    """Makes a schema that accepts all that the bot does.

    An editor sees `3.10` as a number, where the bot keeps every value as it was typed.
    """

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return super().int_schema(schema) | {"type": ["integer", "string"], "pattern": "^[0-9]+$"}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        words = _in_any_case(["true", "false", "yes", "no", "on", "off"])
        return {"anyOf": [{"type": "boolean"}, {"enum": [0, 1]}, words]}

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [super().literal_schema(schema), _in_any_case(schema["expected"])]}

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, listed["items"], {"type": "string", "pattern": ",|^$"}]}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """Lets a key that has a default be left empty."""
        forms = self.get_flattened_anyof([self.generate_inner(schema["schema"]), {"type": "null"}])
        default = schema["default"]
        if isinstance(default, timedelta):
            default = format_duration(default)
        return forms | ({"default": default} if isinstance(default, int | str) else {})

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _in_any_case(words: Iterable[str]) -> JsonSchemaValue:
    """A schema for these words in any letter case. JSON Schema has no flag for that."""
    spelt = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spelt)})$"}


def schema_text() -> str:
    schema = Config.model_json_schema(schema_generator=_AsLenientAsTheReader)
    schema["properties"]["defaults"]["anyOf"][0] = {"$ref": "#/$defs/Pattern"}
    # A watch needs its required keys only where `defaults` lacks them.
    schema["allOf"] = [
        {
            "if": {
                "required": ["defaults"],
                "properties": {"defaults": {"type": "object", "required": [key]}},
            },
            "else": {"properties": {"watches": {"required": [key], "items": {"required": [key]}}}},
        }
        for key in schema["$defs"]["Pattern"].pop("required")
    ]
    head = {"$schema": GenerateJsonSchema.schema_dialect}
    return json.dumps(head | schema | {"title": "Nightly health bot"}, indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
