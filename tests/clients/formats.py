"""For each API: where a request holds its history and tool results, and how an answer is streamed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Call:
    name: str
    arguments: Json | str


@dataclass
class Format:
    history: str
    results: Callable[[list[Json]], list[str]]
    stream: Callable[[Call | str, str, str], list[Json]]


def text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def anthropic_results(messages: list[Json]) -> list[str]:
    blocks = [block for m in messages if isinstance(m["content"], list) for block in m["content"]]
    return [text(block["content"]) for block in blocks if block["type"] == "tool_result"]


def anthropic_stream(answer: Call | str, model: str, ident: str) -> list[Json]:
    block: Json
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": f"toolu_{ident}", "name": answer.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}, "end_turn"
    usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 1}
    message = {"id": f"msg_{ident}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]


def chat_results(messages: list[Json]) -> list[str]:
    return [text(message["content"]) for message in messages if message["role"] == "tool"]


def chat_stream(answer: Call | str, model: str, ident: str) -> list[Json]:
    delta: Json = {"role": "assistant", "content": answer}
    if isinstance(answer, Call):
        function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        call = {"index": 0, "id": f"call_{ident}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    stop = "tool_calls" if isinstance(answer, Call) else "stop"
    chunk = {"id": ident, "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 900}, "completion_tokens": 10}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
        {**chunk, "choices": [], "usage": {**usage, "total_tokens": 1010}},
    ]


def responses_results(items: list[Json]) -> list[str]:
    return [text(item["output"]) for item in items if item.get("type", "").endswith("_call_output")]


def responses_stream(answer: Call | str, model: str, ident: str) -> list[Json]:
    item: Json
    if isinstance(answer, str):
        content = [{"type": "output_text", "text": answer, "annotations": []}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{ident}", "content": content}
    else:
        item = {"call_id": f"call_{ident}", "name": answer.name}
        if isinstance(answer.arguments, str):
            item |= {"type": "custom_tool_call", "input": answer.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(answer.arguments)}
    response = {"id": f"resp_{ident}", "object": "response", "model": model, "output": []}
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 900}, "output_tokens": 10}
    done = {**response, "status": "completed", "output": [item], "usage": {**usage, "total_tokens": 1010}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": done},
    ]


def gemini_results(contents: list[Json]) -> list[str]:
    parts = [part for content in contents for part in content["parts"] if "functionResponse" in part]
    responses = [part["functionResponse"]["response"] for part in parts]
    return [response.get("output", json.dumps(response)) for response in responses]


def gemini_stream(answer: Call | str, model: str, ident: str) -> list[Json]:
    part: Json = {"text": answer}
    if isinstance(answer, Call):
        part = {"functionCall": {"name": answer.name, "args": answer.arguments}, "thoughtSignature": "c2ln"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 900, "candidatesTokenCount": 10}
    return [{"candidates": [candidate], "usageMetadata": usage, "modelVersion": model, "responseId": ident}]


BY_ENDING = {
    "/v1/messages": Format("messages", anthropic_results, anthropic_stream),
    "/v1/chat/completions": Format("messages", chat_results, chat_stream),
    "/v1/responses": Format("input", responses_results, responses_stream),
    ":streamGenerateContent": Format("contents", gemini_results, gemini_stream),
}
