"""Small applications, each keeping its prompts in its own way."""

PYTHON_APP = {
    "app/config.py": 'MODEL = "gpt-6-luna"\n',
    "app/prompts.py": '''\
TONE = "Always answer briefly and politely."
SYSTEM = f"""You are the support assistant of a shop.
{TONE}
Reply as {{"answer": "text"}}."""
USER_TEMPLATE = "Question: {question}"
FIND_USER = "SELECT id, name FROM users WHERE system = ?"
ASK_PATH_PROMPT = "Enter the path of your file: "
''',
    "app/bot.py": """\
from app.config import MODEL
from app.prompts import SYSTEM, USER_TEMPLATE


def answer(client, question):
    return client.chat.completions.create(
        model=MODEL,
        temperature=1,
        messages=[
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": USER_TEMPLATE.format(question=question)},
        ],
    )
""",
}

TYPESCRIPT_APP = {
    "src/summary.ts": """\
export const summaryPrompt = (article: Article, tags: string[]) =>
  `Summarize the article "${article.title}" for readers of ${tags.join(", ")}.`;

export const run = (article) =>
  generateText({ model: anthropic("claude-opus-5-5"), prompt: summaryPrompt(article, []) });
"""
}

JINJA_APP = {
    "prompts/triage_system.j2": (
        "You are a triage nurse.\n{% for rule in rules %}\n- {{ rule.text }}\n{% endfor %}\n"
    ),
    "app.py": "from jinja2 import Environment\n\nprompts = Environment(trim_blocks=True)\n",
}

NOT_PROMPTS = {
    "AGENTS.md": "You are a careful engineer. Always run the tests.",
    "CLAUDE.md": "You are a careful engineer. Always run the tests.",
    ".github/prompts/review.prompt.md": "You are a reviewer. Never approve.",
    "docs/prompts.md": "You are an assistant, as the system prompt says.",
    "tests/test_bot.py": 'SYSTEM_PROMPT = "You are a test double of the bot."',
    "templates/mail.j2": "<html><body>Dear {{ name }}, your order is on its way.</body></html>",
    "errors.py": 'SYSTEM_ERROR_MESSAGE = "The system could not complete the request."',
}
