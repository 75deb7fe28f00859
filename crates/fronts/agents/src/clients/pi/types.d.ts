// What extension.js takes for granted: a value that set-up puts above it, and pi's events.

declare const pari: string

type Arguments = Record<string, unknown>
type Reply = {
  decision?: "allow" | "deny" | "block"
  reason?: string
  tool_input?: Arguments
  hookSpecificOutput?: { additionalContext: string }
}

type PiContext = {
  cwd: string
  hasUI: boolean
  sessionManager: { getSessionId(): string }
  ui: {
    select(title: string, choices: string[]): Promise<string | undefined>
    notify(message: string, kind: "error"): void
  }
}

type PiEvents = {
  input: object
  before_agent_start: { systemPrompt: string }
  tool_call: { toolName: string; input: Arguments }
}

type PiExtension = (pi: {
  on<Name extends keyof PiEvents>(
    name: Name,
    handler: (event: PiEvents[Name], context: PiContext) => Promise<object | undefined>,
  ): void
}) => void
