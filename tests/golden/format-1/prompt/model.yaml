model: bot
temperature: 0.0
