"""The probe, which runs in the user's interpreter. This folder is put on its `PYTHONPATH`.

It imports nothing of steplint, needs only the standard library, and keeps to the syntax of Python 3.8.
"""
