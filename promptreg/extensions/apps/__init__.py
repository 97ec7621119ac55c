"""Runs an application's own code on each case, and answers its model calls through a proxy.

Start at subject.py. declaration.py and loading.py read `apps` in promptreg.yaml, export/ puts the
code on the disk, and workers.py or serving.py runs it, with the scripts of in_child/. network/
takes its requests, and protocols/ reads them. The core comes in by `SECTIONS` and `SUBJECTS` in
extension_table.py.
"""
