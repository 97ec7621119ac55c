"""What release 0.1.0 (commit 19ef263) promised, seen through the command and `import promptreg`.

The expected values come from that release. Add to them freely. Changing one breaks users.
"""
