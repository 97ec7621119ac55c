from app.prompts import SYSTEM, user_message

MODEL = "smollm2-360M"


def answer(client, question):
    """`client` is an OpenAI client."""
    reply = client.chat.completions.create(
        model=MODEL,
        temperature=0,
        max_tokens=40,
        messages=[
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": user_message(question)},
        ],
    )
    return reply.choices[0].message.content
