import { randomUUID } from "node:crypto";
import OpenAI from "openai";

const reply = await new OpenAI().chat.completions.create({
  model: "bot",
  messages: [
    { role: "system", content: `Items can be returned within 30 days.\nTicket ${randomUUID()}` },
    { role: "user", content: process.argv[2] },
  ],
});
console.log(reply.choices[0].message.content);
