apps:
  handbook:
    call: handbook.assistant:answer
    files: [handbook/**]
    upstream: {openai: "http://127.0.0.1:8089/v1"}

concurrency: 1
timeout: 300
