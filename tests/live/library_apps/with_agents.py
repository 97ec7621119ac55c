from agents import Agent, Runner, function_tool
from orders import track

agent = Agent(name="desk", instructions="Be brief.", model="bot", tools=[function_tool(track)])


def plain(input):
    return Runner.run_sync(agent, input).final_output


async def streamed(input):
    run = Runner.run_streamed(agent, input)
    async for _ in run.stream_events():
        pass
    return run.final_output
