# Scripted replies. Never record these again: they prove that old keys still match.
judge: {model: judge, structured_output: strict, prompt: Be fair.}
embeddings: {model: embedder}
