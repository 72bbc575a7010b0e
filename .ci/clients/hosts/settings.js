// What makes each host use the model at `model` and the server at `mcp`, if there is one, and ask nobody anything.
// `name` is that of the server, and `id` is the host's for `install`.

export const HOSTS = {
  "Claude Code": (model, mcp, name) => ({
    id: "claude-code",
    package: "@anthropic-ai/claude-code",
    command: ["claude", "--print", "Begin.", "--allowedTools", `mcp__${name}`],
    files: { ".claude.json": { mcpServers: mcp && { desk: { type: "http", url: mcp } } } },
    env: { ANTHROPIC_BASE_URL: model, ANTHROPIC_API_KEY: "none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", ENABLE_TOOL_SEARCH: "false" },
  }),
  "Codex": (model, mcp, name) => ({
    id: "codex",
    package: "@openai/codex",
    command: ["codex", "exec", "--skip-git-repo-check", "-c", `mcp_servers.${name}.default_tools_approval_mode="approve"`, "Begin."],
    files: {
      ".codex/config.toml": `
        model = "scripted"
        # As for its own models. One that it does not know gets 12,000 bytes.
        tool_output_token_limit = 10000
        model_provider = "local"
        model_providers.local = { name = "local", base_url = "${model}/v1" }
        ${mcp ? `mcp_servers.desk = { url = "${mcp}", required = true }` : ""}`,
    },
  }),
  "Gemini CLI": (model, mcp) => ({
    id: "gemini",
    package: "@google/gemini-cli",
    command: ["gemini", "--model", "gemini-2.5-flash", "--yolo", "--prompt", "Begin."],
    files: {
      ".gemini/settings.json": { security: { auth: { selectedType: "gemini-api-key" } }, mcpServers: mcp && { desk: { httpUrl: mcp } } },
    },
    env: { GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" },
  }),
  "opencode": (model, mcp) => ({
    id: "opencode",
    package: "opencode-ai",
    command: ["opencode", "run", "Begin."],
    files: {
      ".config/opencode/opencode.json": {
        model: "local/scripted",
        provider: { local: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${model}/v1` }, models: { scripted: {} } } },
        mcp: mcp && { desk: { type: "remote", url: mcp } },
      },
    },
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1" },
  }),
};
