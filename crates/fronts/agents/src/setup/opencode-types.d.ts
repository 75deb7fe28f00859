// What opencode.js takes for granted: two values that set-up puts above it, and OpenCode's hooks.

declare const pari: string
declare const projects: string

type Arguments = Record<string, unknown>
type Permission = Record<string, string | Record<string, string>>
type Reply = { decision: "allow" | "ask" | "deny"; reason: string; tool_input?: Arguments }
type ToolCall = { tool: string; sessionID: string; callID: string }
type Asked = { permission: string; sessionID: string; tool?: { callID: string } }

type OpenCodePlugin = (context: {
  directory: string
  client: { tui: { showToast(toast: object): Promise<unknown> } }
}) => Promise<{
  config(config: { permission?: string | Permission; mcp?: object }): Promise<void>
  "experimental.chat.system.transform"(): Promise<void>
  "tool.execute.before"(call: ToolCall, output: { args: Arguments }): Promise<void>
  event(input: { event: { type: string; properties: Asked } }): Promise<void>
  "shell.env"(call: ToolCall): Promise<void>
}>
