"""Where the editor still imports this from."""

from steplint.why.open_run import why_markdown as why_markdown
