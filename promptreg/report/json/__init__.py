"""The JSON report. Start at report.py, which writes any result from its fields.

schema.py makes the JSON Schema of the gate's report from the same types.
"""
