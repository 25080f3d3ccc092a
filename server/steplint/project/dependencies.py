from steplint.project.queries import files_used as files_used
