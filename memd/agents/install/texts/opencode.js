// Connects OpenCode to memd's hooks. `memctl install` writes this file, and renews it.
import { execFile } from "node:child_process";
import path from "node:path";

const MEMCTL = { program: "memctl", variables: {} };
const TIMEOUT_MS = 5000;
// The tools that touch files, with the names that `memctl hook` knows them by.
const TOOLS = {
  read: "Read",
  edit: "Edit",
  write: "Write",
  bash: "Bash",
  apply_patch: "apply_patch",
};

/** The context that a hook gives the model. Any failure gives none. */
function runHook(name, input) {
  const options = { env: { ...process.env, ...MEMCTL.variables }, timeout: TIMEOUT_MS };
  return new Promise((resolve) => {
    const child = execFile(MEMCTL.program, ["hook", name], options, (_, reply) => resolve(reply));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  })
    .then((reply) => JSON.parse(reply).hookSpecificOutput.additionalContext)
    .catch(() => "");
}

export async function Memd({ directory }) {
  const parents = new Map(); // a subagent has a session of its own
  const briefings = new Map();

  function hook(name, session, fields) {
    const parent = parents.get(session);
    const ids = parent ? { session_id: parent, agent_id: session } : { session_id: session };
    return runHook(name, { agent: "opencode", cwd: directory, ...ids, ...fields });
  }

  function brief(session, source) {
    const event = parents.get(session) ? "SubagentStart" : "SessionStart";
    briefings.set(session, hook("session-start", session, { hook_event_name: event, source }));
    return briefings.get(session);
  }

  return {
    async event({ event: { type, properties } }) {
      if (type === "session.created") parents.set(properties.info.id, properties.info.parentID);
      if (type === "session.compacted") brief(properties.sessionID, "compact");
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      // An earlier attempt may have given only the line that says why memory is unavailable.
      const earlier = await briefings.get(sessionID);
      if (!earlier?.includes("<memd-memory>")) await brief(sessionID, "startup");
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await hook("prompt", sessionID, { prompt });
      if (!text) return;
      const id = `${parts.at(-1).id}memd`; // parts are ordered by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    // The system prompt is built anew for each request, and compaction leaves it alone.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const briefing = await briefings.get(sessionID);
      // Some models accept only one system message, so the briefing joins the last.
      if (briefing) system.push(`${system.pop() ?? ""}\n\n${briefing}`);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!Object.hasOwn(TOOLS, tool)) return;
      const context = await hook("file", sessionID, {
        tool_name: TOOLS[tool],
        tool_input: { file_path: args.filePath, command: args.command ?? args.patchText },
        cwd: path.resolve(directory, args.workdir ?? ""),
        error: result.metadata?.exit ? result.output : undefined,
      });
      if (context) result.output += `\n\n${context}`;
    },
  };
}
