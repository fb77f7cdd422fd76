// Makes calls with an official TypeScript client, and prints what it got. See serve_clients_test.go.
const job = JSON.parse(process.argv[2]);
const seen = { questions: [], progress: [], results: [] };

function answer({ params }) {
  seen.questions.push(params.message);
  return params.message.includes("refuse") ? { action: "decline" } : { action: "accept", content: {} };
}

// Version 1 of the SDK speaks the old revision, and version 2 is asked for the new one.
function load() {
  if (job.old) {
    return {
      ...require("@modelcontextprotocol/sdk/client/index.js"),
      ...require("@modelcontextprotocol/sdk/client/stdio.js"),
      ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      elicitation: require("@modelcontextprotocol/sdk/types.js").ElicitRequestSchema,
    };
  }
  return { ...require("@modelcontextprotocol/client"), ...require("@modelcontextprotocol/client/stdio"), elicitation: "elicitation/create" };
}

async function main() {
  const sdk = load();
  const client = new sdk.Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} }, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler(sdk.elicitation, answer);
  const transport = job.url ? new sdk.StreamableHTTPClientTransport(new URL(job.url)) : new sdk.StdioClientTransport(job.stdio);
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (revision) => setVersion?.(revision) ?? (seen.revision = revision);
  await client.connect(transport);

  const options = { onprogress: (report) => seen.progress.push(report.progress) };
  const call = (params) => (job.old ? client.callTool(params, undefined, options) : client.callTool(params, options));
  // The servers behind the command may still be starting.
  while ((await call({ name: "request_tools", arguments: { operation: "echo" } })).content[0].text.includes("Unavailable right now")) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  seen.tools = (await client.listTools()).tools;
  for (const params of job.calls) {
    seen.results.push(await call(params));
  }
  await client.close();
  console.log(JSON.stringify(seen));
}

main();
