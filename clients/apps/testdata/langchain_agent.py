"""An agent on LangChain, over Chat Completions. Its middleware refuses one tool. The argument is the task, as JSON."""

import json
import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

task = json.loads(sys.argv[1])


def edit(path: str, old: str, new: str) -> str:
    """Replace text in a file."""
    Path(path).write_text(Path(path).read_text().replace(old, new))
    return "Edited."


def served(tool):
    def run(**_):
        with open(task["calls"], "a") as calls:
            print(tool["name"], file=calls)
        return task["result"]

    return StructuredTool(name="github_" + tool["name"], description=tool["description"], args_schema=tool["inputSchema"], func=run)


@wrap_tool_call
def guard(request, handler):
    if request.tool_call["name"] == task["denied"]:
        return ToolMessage("Denied.", tool_call_id=request.tool_call["id"])
    return handler(request)


tools = [edit] + [served(tool) for tool in json.loads(Path(task["listing"]).read_text())["tools"]]
agent = create_agent(ChatOpenAI(model="gpt-4.1"), tools, middleware=[guard])
messages = []
for prompt in task["prompts"]:
    messages = agent.invoke({"messages": messages + [{"role": "user", "content": prompt}]})["messages"]
