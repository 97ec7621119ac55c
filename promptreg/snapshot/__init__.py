"""A read-only view of paths and bytes: the index, a commit or the work tree. All git is here."""
