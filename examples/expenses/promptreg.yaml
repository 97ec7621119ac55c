min_accuracy: {total: 0.9}
# The local server answers one request at a time.
concurrency: 1
timeout: 120
