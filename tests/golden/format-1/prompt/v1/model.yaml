seed: 7
stop: [END]
extra: {top_k: 40}
