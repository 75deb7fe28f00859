import { execFile } from "node:child_process"

/**
 * Any exception blocks the call, and the model reads its message.
 * @type {(directory: string, event: object) => Promise<Reply>}
 */
const consult = (directory, event) =>
  new Promise((resolve, reject) => {
    /** @type {(error: Error | null, reply: string, why: string) => void} */
    const done = (error, reply, why) => (error ? reject(new Error(why || error.message)) : resolve(reply))
    const hook = execFile(pari, ["hook", name], { cwd: directory, maxBuffer: 1 << 28 }, done)
    hook.stdin?.on("error", () => {}).end(JSON.stringify(event))
  }).then(JSON.parse)

/**
 * Adds a rule after the user's own, as the last one that matches decides.
 * @type {(permission: Permission, tool: string, pattern: string, action: string) => void}
 */
const append = (permission, tool, pattern, action) => {
  const rules = permission[tool] ?? {}
  permission[tool] = { ...(typeof rules === "string" ? { "*": rules } : rules) }
  delete permission[tool][pattern]
  permission[tool][pattern] = action
}

const WRAPPED = `*${pari}* run --ticket *`
const ASKING = "PARI_ASKS=1 *"

/** @type {OpenCodePlugin} */
export const Pari = async ({ directory, client }) => {
  // The calls that pari has a question about, until OpenCode has put it to the user.
  const unasked = new Set()
  // How the names of each MCP server's tools start.
  let servers = /** @type {string[]} */ ([])
  // The agent that each conversation last spoke as.
  const agents = /** @type {Map<string, string>} */ (new Map())
  /** @type {string | undefined} */
  let introduction

  /**
   * The rules that would have judged a command, had it not been wrapped.
   * @type {(agent: string | undefined) => Promise<PermissionRule[]>}
   */
  const shellRules = async (agent) => {
    const rules = (await client.app.agents()).data?.find((known) => known.name === agent)?.permission
    if (!rules) throw new Error(`pari: refused: ${name} does not tell the rules of its agent ${agent}`)
    const isForShell = (/** @type {PermissionRule} */ rule) => ["bash", "*"].includes(rule.permission)
    return rules.filter((rule) => isForShell(rule) && ![WRAPPED, ASKING].includes(rule.pattern))
  }

  return {
    "chat.params": async ({ sessionID, agent }) => {
      // A title is asked for in the same conversation, by an agent that has no tools.
      if (agent !== "title") agents.set(sessionID, agent)
    },
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {}).map((server) => `${server.replace(/[^\w-]/g, "_")}_`)
      const before = config.permission ?? {}
      config.permission = typeof before === "string" ? { "*": before } : before
      append(config.permission, "bash", WRAPPED, "allow")
      append(config.permission, "bash", ASKING, "ask")
      append(config.permission, "external_directory", `${projects}/*/tmp/*`, "allow")
      // Their built-in lists of allowed commands outrank the rules above. pari's hook applies those.
      for (const agent of readOnlyAgents) {
        const settings = ((config.agent ??= {})[agent] ??= {})
        const own = settings.permission ?? {}
        settings.permission = typeof own === "string" ? { "*": own } : own
        append(settings.permission, "bash", WRAPPED, "allow")
        append(settings.permission, "bash", ASKING, "ask")
      }
    },
    // It reads context files anew for each request to the model.
    "experimental.chat.system.transform": async (_, { system }) => {
      const { reason } = await consult(directory, { hook_event_name: "UserPromptSubmit" })
      if (reason) throw new Error(reason)
      introduction ??= (await consult(directory, { hook_event_name: "SessionStart" })).hookSpecificOutput?.additionalContext
      if (introduction) system.push(introduction)
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const is_mcp = servers.some((start) => tool.startsWith(start))
      const agent = agents.get(sessionID)
      const { decision, reason, tool_input } = await consult(directory, {
        session_id: sessionID,
        cwd: directory,
        tool_name: tool,
        tool_input: args,
        permission_mode: agent,
        shell_rules: tool === "bash" ? await shellRules(agent) : [],
        is_mcp,
      })
      if (decision === "deny") throw new Error(reason)
      if (!tool_input) return
      for (const key of Object.keys(args)) delete args[key]
      Object.assign(args, tool_input)
      if (decision !== "ask") return
      // "Allow always" remembers the program's name, which a command with this start never matches.
      args.command = `PARI_ASKS=1 ${args.command}`
      unasked.add(`${sessionID} ${callID}`)
      // The prompt has no room for a reason.
      const message = reason.split("\n\n")[0]
      client.tui.showToast({ body: { message, variant: "warning", duration: 30_000 } }).catch(() => {})
    },
    event: async ({ event: { type, properties: asked } }) => {
      if (type === "permission.asked" && asked.permission === "bash")
        unasked.delete(`${asked.sessionID} ${asked.tool?.callID}`)
    },
    "shell.env": async ({ sessionID, callID }) => {
      if (unasked.delete(`${sessionID} ${callID}`))
        throw new Error(`pari: refused: this needs approval, and ${name}'s settings skip the question`)
    },
  }
}
