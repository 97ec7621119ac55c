import { readFileSync } from "node:fs";
import OpenAI from "openai";

const headers = { "x-api-key": process.env.ORDERS_KEY };
const track = async ({ order }) =>
  (await fetch(`https://orders.test/v2/orders/${order}`, { headers })).text();
const parameters = { type: "object", properties: { order: { type: "integer" } } };
const client = new OpenAI({ baseURL: "https://model.test/api/v1", apiKey: process.env.MODEL_KEY });
const runner = client.chat.completions.runTools({
  model: "bot",
  messages: [{ role: "user", content: readFileSync(0, "utf8") }],
  tools: [{ type: "function", function: { function: track, parse: JSON.parse, parameters } }],
});
console.log(await runner.finalContent());
