"""An agent with all its tools, written on one of several clients. It knows nothing of toolcrib but a base URL.

Usage: agent.py CLIENT. Standard input has the task as JSON, and standard output gets the answer and what the app did.
"""

import asyncio
import json
import sys

task = json.load(sys.stdin)
connection = {"base_url": task["url"], "api_key": "not-a-key", "max_retries": 0}
stream, tools = task["stream"], {tool["name"]: tool for tool in task["tools"]}
log = []


def schema(tool):
    return json.loads(tool["schema"])


def approve(name):
    if name in tools:
        log.append(f"hook {name}")


def run(name):
    if name not in tools:
        return "unknown tool"
    log.append(f"run {name}")
    return task["result"]


def dispatch(name):
    approve(name)
    return run(name)


def openai_chat():
    from openai import OpenAI

    completions = OpenAI(**connection).chat.completions
    functions = [
        {"type": "function", "function": {"name": name, "description": tool["description"], "parameters": schema(tool)}}
        for name, tool in tools.items()
    ]
    messages = [{"role": "user", "content": task["question"]}]
    while True:
        response = completions.create(model="gpt-4.1", messages=messages, tools=functions, stream=stream)
        if stream:
            from openai.lib.streaming.chat import ChatCompletionStreamState

            state = ChatCompletionStreamState()
            for chunk in response:
                state.handle_chunk(chunk)
            response = state.get_final_completion()
        reply = response.choices[0].message
        if not reply.tool_calls:
            return reply.content
        fields = {"id": True, "type": True, "function": {"name", "arguments"}}
        messages.append({"role": "assistant", "tool_calls": [call.model_dump(include=fields) for call in reply.tool_calls]})
        for call in reply.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": dispatch(call.function.name)})


def openai_responses():
    from openai import OpenAI

    responses = OpenAI(**connection).responses
    functions = [
        {"type": "function", "name": name, "description": tool["description"], "parameters": schema(tool), "strict": False}
        for name, tool in tools.items()
    ]
    items = [{"role": "user", "content": task["question"]}]
    while True:
        response = responses.create(model="gpt-5.6", input=items, tools=functions, stream=stream)
        if stream:
            response = [event.response for event in response if event.type == "response.completed"][0]
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        items += response.output
        items += [{"type": "function_call_output", "call_id": call.call_id, "output": dispatch(call.name)} for call in calls]


def anthropic_runner():
    from anthropic import Anthropic, beta_tool

    def make(name, tool):
        def handler(id: str) -> str:
            return run(name)

        return beta_tool(handler, name=name, description=tool["description"], input_schema=schema(tool))

    runner = Anthropic(**connection).beta.messages.tool_runner(
        model="claude-opus-5-5",
        max_tokens=2048,
        cache_control={"type": "ephemeral"},
        tools=[make(name, tool) for name, tool in tools.items()],
        messages=[{"role": "user", "content": task["question"]}],
        stream=stream,
        thread=False,
    )
    for reply in runner:
        if stream:
            reply = reply.get_final_message()
        for block in reply.content:
            if block.type == "tool_use":
                approve(block.name)
    return reply.content[-1].text


async def openai_agents():
    from agents import Agent, FunctionTool, OpenAIResponsesModel, RunConfig, Runner, set_tracing_disabled
    from openai import AsyncOpenAI

    set_tracing_disabled(True)

    def make(name, tool):
        async def handler(_context, _arguments):
            return run(name)

        return FunctionTool(name, tool["description"], schema(tool), handler, strict_json_schema=False, needs_approval=True)

    model = OpenAIResponsesModel("gpt-5.6", AsyncOpenAI(**connection))
    agent = Agent(name="agent", model=model, tools=[make(name, tool) for name, tool in tools.items()])
    config = RunConfig(tool_not_found_behavior="return_error_to_model", tracing_disabled=True)
    state = task["question"]
    while True:
        if stream:
            result = Runner.run_streamed(agent, state, run_config=config)
            async for _ in result.stream_events():
                pass
        else:
            result = await Runner.run(agent, state, run_config=config)
        if not result.interruptions:
            return result.final_output
        state = result.to_state()
        for waiting in result.interruptions:
            approve(waiting.name)
            state.approve(waiting)


clients = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic_runner,
    "openai-agents": lambda: asyncio.run(openai_agents()),
}
answer = clients[sys.argv[1]]()
json.dump({"answer": answer, "log": log}, sys.stdout)
