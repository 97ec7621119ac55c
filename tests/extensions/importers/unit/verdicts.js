// Whether each assertion passes on each reply, by promptfoo's rules.
const { assertions, replies, vars } = JSON.parse(require("fs").readFileSync(0, "utf8"));

function body(code) {
  if (code.includes("\n")) return code;
  const line = code.replace(/;$/, "");
  const start = line.startsWith("const ") ? line.lastIndexOf(";") + 1 : 0;
  return `${line.slice(0, start)} return ${line.slice(start)}`;
}

function parsedIfPossible(reply) {
  try {
    return JSON.parse(reply);
  } catch {
    return reply;
  }
}

function passes({ code, threshold, inverse, parsed }, reply) {
  const run = new Function("output", "context", body(code));
  let result;
  try {
    result = run(parsed ? parsedIfPossible(reply) : reply, { vars });
  } catch {
    return false;
  }
  if (Number.isFinite(result)) result = threshold === null ? result > 0 : result >= threshold;
  else if (typeof result?.reason === "string") result = result.pass;
  return result === !inverse;
}

console.log(JSON.stringify(assertions.map((each) => replies.map((reply) => passes(each, reply)))));
