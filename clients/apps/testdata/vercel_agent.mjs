// An agent on the Vercel AI SDK, over Responses. One tool needs an approval, which it never gets. The argument is the task, as JSON.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { openai } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs } from "ai";

const task = JSON.parse(process.argv[2]);
const text = { type: "string" };
const tools = {
  edit: {
    description: "Replace text in a file.",
    inputSchema: jsonSchema({ type: "object", properties: { path: text, old: text, new: text } }),
    execute: (input) => {
      writeFileSync(input.path, readFileSync(input.path, "utf8").replace(input.old, input.new));
      return "Edited.";
    },
  },
};
for (const tool of JSON.parse(readFileSync(task.listing, "utf8")).tools) {
  const name = "github_" + tool.name;
  tools[name] = {
    description: tool.description,
    inputSchema: jsonSchema(tool.inputSchema),
    needsApproval: name === task.denied,
    execute: () => {
      appendFileSync(task.calls, tool.name + "\n");
      return task.result;
    },
  };
}

const messages = [];
for (const prompt of task.prompts) {
  let next = { role: "user", content: prompt };
  while (next.content.length > 0) {
    messages.push(next);
    const result = await generateText({ model: openai("gpt-5.6"), tools, messages, stopWhen: stepCountIs(8) });
    messages.push(...result.responseMessages);
    const asked = result.content.filter((part) => part.type === "tool-approval-request");
    next = { role: "tool", content: asked.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: false })) };
  }
}
