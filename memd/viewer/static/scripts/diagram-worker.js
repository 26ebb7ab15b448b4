// Runs Mermaid where it has no page to touch, and cannot freeze one.

const MERMAID = "/static/vendor/mermaid/mermaid.min.js";
const policy = self.trustedTypes?.createPolicy("memd", { createScriptURL: () => MERMAID });
importScripts(policy?.createScriptURL("") ?? MERMAID);

onmessage = async ({ data: { source, theme } }) => {
  try {
    mermaid.initialize({ startOnLoad: false, securityLevel: "strict", theme });
    const { svg, width, height } = await mermaid.render("diagram", source);
    postMessage({ svg, width: Math.ceil(width), height: Math.ceil(height) });
  } catch (error) {
    postMessage({ failure: error.message.split("\n")[0] });
  }
};
