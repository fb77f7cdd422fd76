"""An agent on Pydantic AI, over Responses. One tool needs an approval, which it never gets. The argument is the task, as JSON."""

import json
import sys
from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, FunctionToolset, Tool

task = json.loads(sys.argv[1])


def edit(path: str, old: str, new: str) -> str:
    """Replace text in a file."""
    Path(path).write_text(Path(path).read_text().replace(old, new))
    return "Edited."


def request_tools(**_) -> str:
    """Not needed."""
    return "Every tool is already loaded."


def served(tool):
    def run(**_):
        with open(task["calls"], "a") as calls:
            print(tool["name"], file=calls)
        return task["result"]

    return Tool.from_schema(run, "github_" + tool["name"], tool["description"], tool["inputSchema"])


server = FunctionToolset([served(tool) for tool in json.loads(Path(task["listing"]).read_text())["tools"]])
agent = Agent(
    "openai-responses:gpt-5.6",
    tools=[edit, request_tools],
    toolsets=[server.approval_required(lambda _context, tool, _arguments: tool.name == task["denied"])],
    output_type=[str, DeferredToolRequests],
)
messages = []
for prompt in task["prompts"]:
    result = agent.run_sync(prompt, message_history=messages)
    while isinstance(result.output, DeferredToolRequests):
        refusals = DeferredToolResults(approvals={call.tool_call_id: False for call in result.output.approvals})
        result = agent.run_sync(message_history=result.all_messages(), deferred_tool_results=refusals)
    messages = result.all_messages()
