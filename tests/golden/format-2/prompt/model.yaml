model: bot
seed: 0
