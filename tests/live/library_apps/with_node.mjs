import { readFileSync } from "node:fs";
import OpenAI from "openai";

const track = ({ order }) => `Order ${order} is shipped.`;
const parameters = { type: "object", properties: { order: { type: "integer" } } };
const runner = new OpenAI().chat.completions.runTools({
  model: "bot",
  stream: process.argv[2] === "streamed",
  messages: [{ role: "user", content: readFileSync(0, "utf8") }],
  tools: [{ type: "function", function: { function: track, parse: JSON.parse, parameters } }],
});
console.log(await runner.finalContent());
