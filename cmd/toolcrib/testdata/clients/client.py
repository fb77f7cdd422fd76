"""Makes calls with the official Python client, and prints what it got. See serve_clients_test.go."""

import json
import sys

import anyio
from mcp import Client, StdioServerParameters, types


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main(job):
    seen = {"questions": [], "progress": [], "results": []}

    async def answer(_context, question):
        seen["questions"].append(question.message)
        if "refuse" in question.message:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={})

    async def note_progress(done, _total, _message):
        seen["progress"].append(done)

    server = job["url"] or StdioServerParameters(**job["stdio"])
    async with Client(server, mode="legacy" if job["old"] else "auto", elicitation_callback=answer) as client:
        seen["revision"] = client.protocol_version
        # The servers behind the command may still be starting.
        while "Unavailable right now" in (await client.call_tool("request_tools", {"operation": "echo"})).content[0].text:
            await anyio.sleep(0.1)
        seen["tools"] = as_json(await client.list_tools(cache_mode="bypass"))["tools"]
        for call in job["calls"]:
            result = await client.call_tool(call["name"], call["arguments"], progress_callback=note_progress)
            seen["results"].append(as_json(result))
    print(json.dumps(seen))


anyio.run(main, json.loads(sys.argv[1]))
