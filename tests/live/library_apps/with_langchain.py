from langchain.agents import create_agent
from orders import track

agent = create_agent("openai:bot", [track], system_prompt="Be brief.")


def plain(input):
    return agent.invoke({"messages": [("user", input)]})["messages"][-1].text
