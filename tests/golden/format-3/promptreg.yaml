judge:
  model: judge
  base_url: http://127.0.0.1:38985/v1
prices:
  bot:
    input: 1
    output: 2
apps:
  desk:
    call: agent:answer
    files:
    - agent.py
    env:
      ORDERS_TOKEN: dummy
    hosts:
    - orders.test
    upstream:
      model.test: http://127.0.0.1:38985
      orders.test: http://127.0.0.1:38985
