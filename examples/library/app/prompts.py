from textwrap import dedent

LOAN_DAYS = 21

SYSTEM = dedent(f"""\
    You are the help desk of the town library.
    Books may be borrowed for {LOAN_DAYS} days.
    The library is closed on Sundays.
    Answer in one sentence.""")


def user_message(question):
    return f"Question: {question}\nAnswer:"
