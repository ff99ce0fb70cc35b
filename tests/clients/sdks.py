"""A small agent on each official SDK. Each streams, and gives the model's last words."""

import json
from pathlib import Path
from typing import Any

import anthropic
import openai
from google import genai
from google.genai import types

from agents import BUILD, snake_case_edit
from formats import Call, Json
from model import BUILD_OUTPUT, TASK, Tools

NAMES = ("bash", "read_file", "edit")
SCHEMA: Json = {"type": "object"}


def tools(path: str) -> Tools:
    build, read = Call("bash", {"command": BUILD}), Call("read_file", {"file_path": path})
    return Tools(build, read, snake_case_edit("edit", path))


def use(name: str, arguments: Json) -> str:
    if name == "bash":
        return BUILD_OUTPUT
    file = Path(arguments["file_path"])
    if name == "edit":
        file.write_text(file.read_text().replace(arguments["old_string"], arguments["new_string"], 1))
        return "Edited."
    return file.read_text()


def openai_chat(url: str) -> str:
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="fake")
    offered: Any = [{"type": "function", "function": {"name": name}} for name in NAMES]
    messages: list[Any] = [{"role": "user", "content": TASK}]
    while True:
        with client.chat.completions.stream(model="gpt-5.5", messages=messages, tools=offered) as stream:
            message = stream.get_final_completion().choices[0].message
        if not message.tool_calls:
            return message.content or ""
        call = message.tool_calls[0]
        output = use(call.function.name, json.loads(call.function.arguments))
        messages += [message, {"role": "tool", "tool_call_id": call.id, "content": output}]


def openai_responses(url: str) -> str:
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="fake")
    offered: Any = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    items: list[Any] = [{"role": "user", "content": TASK}]
    while True:
        with client.responses.stream(model="gpt-5.5", input=items, tools=offered) as stream:
            response = stream.get_final_response()
        call = response.output[0]
        if call.type != "function_call":
            return response.output_text
        output = use(call.name, json.loads(call.arguments))
        items += [call, {"type": "function_call_output", "call_id": call.call_id, "output": output}]


def anthropic_messages(url: str) -> str:
    client = anthropic.Anthropic(base_url=url, api_key="fake")
    offered: Any = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    messages: list[Any] = [{"role": "user", "content": TASK}]
    while True:
        with client.messages.stream(
            model="claude-opus-5-5", max_tokens=100, messages=messages, tools=offered
        ) as stream:
            call = stream.get_final_message().content[0]
            if call.type != "tool_use":
                return stream.get_final_text()
        result = {"type": "tool_result", "tool_use_id": call.id, "content": use(call.name, call.input)}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def google_genai(url: str) -> str:
    client = genai.Client(api_key="fake", http_options=types.HttpOptions(base_url=url))
    offered = types.Tool(function_declarations=[types.FunctionDeclaration(name=name) for name in NAMES])
    chat = client.chats.create(model="gemini-2.5-pro", config=types.GenerateContentConfig(tools=[offered]))
    part = types.Part(text=TASK)
    while True:
        [chunk] = chat.send_message_stream(part)
        if not chunk.function_calls:
            return chunk.text or ""
        name, arguments = chunk.function_calls[0].name or "", chunk.function_calls[0].args or {}
        part = types.Part.from_function_response(name=name, response={"output": use(name, arguments)})


SDKS = {talk.__name__: talk for talk in (openai_chat, openai_responses, anthropic_messages, google_genai)}
