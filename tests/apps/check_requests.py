"""Checks requests against the types of the vendors' SDKs. The file holds a list of [SDK, body]."""

import collections.abc
import json
import sys
from pathlib import Path

from anthropic.types import message_create_params
from anthropic.types.beta import message_create_params as beta_params
from google.genai import types as gemini
from mistralai.client.models import ChatCompletionRequest
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import TypeAdapter


def whole(value):
    """pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {name: whole(member) for name, member in value.items()}
    return [whole(item) for item in value] if isinstance(value, (list, collections.abc.Iterator)) else value


def by_type(kind):
    adapter = TypeAdapter(kind)
    return lambda body: whole(adapter.validate_python(body))


def check_gemini(body):
    for content in body["contents"]:
        gemini.Content.model_validate(content)
    rest = {name: body[name] for name in body.keys() - {"contents", "generationConfig"}}
    gemini.GenerateContentConfig.model_validate({**rest, **body.get("generationConfig", {})})
    return body


def check_mistral(body):
    return ChatCompletionRequest.model_validate(body).model_dump(mode="json", by_alias=True)


def lost(sent, kept, path=""):
    """The members that a type does not know, and has dropped."""
    if isinstance(sent, dict):
        for name, member in sent.items():
            yield from lost(member, kept[name], f"{path}/{name}") if name in kept else [f"{path}/{name}"]
    elif isinstance(sent, list):
        for at, item in enumerate(sent):
            yield from lost(item, kept[at], f"{path}/{at}")


CHECKS = {
    "anthropic": by_type(message_create_params.MessageCreateParamsNonStreaming),
    "anthropic_beta": by_type(beta_params.MessageCreateParamsNonStreaming),
    "chat": by_type(completion_create_params.CompletionCreateParamsNonStreaming),
    "responses": by_type(response_create_params.ResponseCreateParamsNonStreaming),
    "gemini": check_gemini,
    "mistral": check_mistral,
}

for sdk, body in json.loads(Path(sys.argv[1]).read_text()):
    unknown = list(lost(body, CHECKS[sdk](body)))
    assert not unknown, f"{sdk} does not know {unknown}"
