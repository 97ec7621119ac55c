from openai import OpenAI

from handbook.retriever import retrieve

SYSTEM = "Answer from the passage in one sentence. Start with the passage's label."
# So small a model cites only after it has seen that done.
EXAMPLE = [
    {"role": "user", "content": "Passage: [kb-0] Lunch is at noon.\nQuestion: When is lunch?"},
    {"role": "assistant", "content": "[kb-0] Lunch is at noon."},
]

client = OpenAI()


def answer(input: str) -> str:
    question = {"role": "user", "content": f"Passage: {retrieve(input)}\nQuestion: {input}"}
    completion = client.chat.completions.create(
        model="smollm2-360M",
        messages=[{"role": "system", "content": SYSTEM}, *EXAMPLE, question],
        temperature=0,
        max_tokens=32,
    )
    return completion.choices[0].message.content
