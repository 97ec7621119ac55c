judge: {model: judge}
