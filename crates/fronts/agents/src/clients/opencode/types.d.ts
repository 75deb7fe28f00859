// What plugin.js takes for granted: the values that set-up puts above it, and OpenCode's hooks.

declare const pari: string
declare const name: string
declare const projects: string
declare const readOnlyAgents: string[]

type Arguments = Record<string, unknown>
type Permission = Record<string, string | Record<string, string>>
type Reply = { decision: "allow" | "ask" | "deny"; reason: string; tool_input?: Arguments } & {
  hookSpecificOutput?: { additionalContext: string }
}
type Permitted = { permission?: string | Permission }
type PermissionRule = { permission: string; pattern: string; action: string }
type ToolCall = { tool: string; sessionID: string; callID: string }
type Asked = { permission: string; sessionID: string; tool?: { callID: string } }

type OpenCodePlugin = (context: {
  directory: string
  client: {
    app: { agents(): Promise<{ data?: { name: string; permission: PermissionRule[] }[] }> }
    tui: { showToast(toast: object): Promise<unknown> }
  }
}) => Promise<{
  config(config: Permitted & { agent?: Record<string, Permitted>; mcp?: object }): Promise<void>
  "chat.params"(request: { sessionID: string; agent: string }): Promise<void>
  "experimental.chat.system.transform"(input: object, output: { system: string[] }): Promise<void>
  "tool.execute.before"(call: ToolCall, output: { args: Arguments }): Promise<void>
  event(input: { event: { type: string; properties: Asked } }): Promise<void>
  "shell.env"(call: ToolCall): Promise<void>
}>
