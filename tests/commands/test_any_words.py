"""A command can be parsed, or is refused clearly, whatever its words."""

import shlex
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from bot.commands.dispatch import preset_and_inputs
from bot.commands.parse import parse_command
from bot.commands.verbs import VERBS, verb_called
from bot.core.errors import BadInput
from tests.render.hostile import examples, hostile


@examples(80)
@given(st.sampled_from([*VERBS, ""]), hostile)
def test_any_words_are_a_command_or_a_clear_refusal(verb, rest):
    with suppress(BadInput):
        command = parse_command(f"/bot {verb} {rest}")
        assert verb_called(command.verb)
        assert not command.yes
        assert not command.force


@examples(50)
@given(st.dictionaries(st.sampled_from(["a", "gpu-arch", "B_2"]), st.text("a =\"'\\#$-é")))
def test_inputs_quoted_as_for_a_shell_arrive_whole(inputs):
    line = shlex.join(f"{name}={value}" for name, value in inputs.items())
    assert preset_and_inputs(parse_command(f"/bot dispatch {line}")) == (None, inputs)
