"""Puts a snapshot's files on the disk, where its code can run. Start at export.py.

place.py says where, and contents.py what, less what built.py picks. copies.py writes the files,
layers.py mounts large folders and covers the checkout. outside.py notices writes that get past.
"""
