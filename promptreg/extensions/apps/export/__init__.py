"""Puts a snapshot's files on the disk, where its code can run. Start at export.py.

place.py says where, and contents.py what. copies.py writes the files, layers.py mounts large
folders in place of a copy, and watch.py tells whether anything was written since.
"""
