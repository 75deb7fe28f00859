import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"

const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode: process.argv[2] } }
const client = new Client({ name: "test", version: "1" }, options)
const choices = ["no", "once", "this repo"]
client.setRequestHandler("elicitation/create", async ({ params }) => {
  console.log("asked:", params.message.split("\n")[0], params.requestedSchema.properties.choice.enum)
  return { action: "accept", content: { choice: choices.shift() } }
})
await client.connect(new StdioClientTransport({ command: "pari", args: ["mcp"] }))
console.log(client.getNegotiatedProtocolVersion())

const call = async (name, input, options) => {
  const { isError, content } = await client.callTool({ name, arguments: input }, options)
  console.log(name, isError ? "failed:" : "said:", JSON.stringify(content[0].text))
}
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "))
await call("write", { path: "/tmp/note", content: "one\n" })
await call("edit", { path: "/tmp/note", old: "one", new: "two" })
await call("bash", { command: "cat /tmp/note" })
await call("read", { path: "~/.ssh/id_ed25519" })
await call("search", { pattern: "hel+o" })
for (const _ of [1, 2, 3, 4]) await call("bash", { command: "git commit -q --allow-empty -m more" })
await call("bash", { command: "git rev-list --count HEAD" })
await call("bash", { command: "sleep 1000" }, { timeout: 500 }).catch(() => console.log("cancelled"))
await call("bash", { command: "while grep -qsx sleep /proc/*/comm; do :; done; echo gone" })

const { resources } = await client.listResources()
console.log((await client.readResource({ uri: resources[0].uri })).contents[0].text)
await client.close()
