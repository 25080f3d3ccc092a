"""A failure inside steplint, which left a file not fully checked.

It is a bug in steplint, not in the file. The other results stand, but some may be missing, so `check` and
`explain` exit with status 2 and no setting or comment silences it. The traceback is on standard error, or in
the editor's log. Please report it.
"""
