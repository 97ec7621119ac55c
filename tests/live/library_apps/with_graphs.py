"""Objects that are called as they are, with no function around them."""

from dataclasses import dataclass
from typing import TypedDict

from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import MessagesState, StateGraph
from openai import AsyncOpenAI

model = ChatOpenAI(model="bot")
chain = ChatPromptTemplate([("user", "{question}")]) | model


@dataclass
class Context:
    shop: str = "unnamed"


class Draft(TypedDict):
    topic: str
    text: str


async def reply(state, runtime):
    assert runtime.context.shop == "Acme"
    return {"messages": [await model.ainvoke(state["messages"])]}


def write(state):
    return {"text": model.invoke(state["topic"]).content}


chat = StateGraph(MessagesState, context_schema=Context).add_node(reply).set_entry_point("reply")
forgetful, with_memory = chat.compile(), chat.compile(checkpointer=InMemorySaver())
writer = StateGraph(Draft).add_node(write).set_entry_point("write").compile()


@entrypoint()
def workflow(question):
    return model.invoke(question)


async def streamed(messages):
    return await AsyncOpenAI().chat.completions.create(model="bot", messages=messages, stream=True)
