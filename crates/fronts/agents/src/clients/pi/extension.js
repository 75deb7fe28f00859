import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

/** How long pari may stay silent while no question is open. Under `pari launch` it asks by itself. */
const DEADLINE_MS = process.env.PARI_LAUNCHED ? 3_600_000 : 30_000

/**
 * Sends one event to pari's hook, as an MCP client that can show a question.
 * An exception blocks the call.
 * @type {(context: PiContext, event: object) => Promise<Reply>}
 */
const consult = async (context, event) => {
  const hook = spawn(pari, ["hook", "pi", "--serve"], { cwd: context.cwd, stdio: ["pipe", "pipe", "ignore"] })
  hook.on("error", () => hook.stdout.push(null))
  hook.stdin.on("error", () => {})
  /** @type {(message: object) => void} */
  const send = (message) => void hook.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const startDeadline = () => setTimeout(() => hook.kill("SIGKILL"), DEADLINE_MS)

  let deadline = startDeadline()
  try {
    const capabilities = context.hasUI ? { elicitation: {} } : {}
    send({ id: "hello", method: "initialize", params: { protocolVersion: "2025-11-25", capabilities } })
    send({ id: "call", method: "tools/call", params: { name: "decide", arguments: event } })
    for await (const line of createInterface({ input: hook.stdout })) {
      const { id, method, params, result, error } = JSON.parse(line)
      if (error) throw new Error(`pari: ${error.message}`)
      if (id === "call") return JSON.parse(result.content[0].text)
      if (method !== "elicitation/create") continue
      clearTimeout(deadline)
      const choice = await context.ui.select(params.message, params.requestedSchema.properties.choice.enum)
      send({ id, result: choice ? { action: "accept", content: { choice } } : { action: "cancel" } })
      deadline = startDeadline()
    }
    throw new Error(`pari: ${pari} gave no decision, so this call is blocked`)
  } finally {
    clearTimeout(deadline)
    hook.stdin.end()
  }
}

/** @type {PiExtension} */
export default (pi) => {
  // The context files go along with each prompt, so one that leads to a secret holds it back.
  pi.on("input", async (_, context) => {
    const held = { hook_event_name: "UserPromptSubmit" }
    const { reason } = await consult(context, held).catch((error) => ({ reason: String(error.message) }))
    if (!reason) return { action: "continue" }
    if (context.hasUI) context.ui.notify(reason, "error")
    else console.error(reason)
    return { action: "handled" }
  })

  /** @type {string | undefined} */
  let introduction
  pi.on("before_agent_start", async ({ systemPrompt }, context) => {
    introduction ??= (await consult(context, { hook_event_name: "SessionStart" })).hookSpecificOutput?.additionalContext
    return { systemPrompt: `${systemPrompt}\n\n${introduction ?? ""}` }
  })

  pi.on("tool_call", async ({ toolName, input }, context) => {
    const { decision, reason, tool_input } = await consult(context, {
      session_id: context.sessionManager.getSessionId(),
      cwd: context.cwd,
      tool_name: toolName,
      tool_input: input,
      has_screen: context.hasUI,
    })
    if (decision === "deny") return { block: true, reason }
    Object.assign(input, tool_input)
  })
}
