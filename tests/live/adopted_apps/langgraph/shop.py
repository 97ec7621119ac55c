from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def policy() -> str:
    """Looks up the rules for returns."""
    return "Items can be returned within 30 days."


model = ChatOpenAI(model="bot").bind_tools([policy])


def think(state: MessagesState):
    return {"messages": [model.invoke([("system", "Be helpful."), *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("think", think)
builder.add_node("tools", ToolNode([policy]))
builder.add_edge(START, "think")
builder.add_conditional_edges("think", tools_condition)
builder.add_edge("tools", "think")
graph = builder.compile()
