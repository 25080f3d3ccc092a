from steplint.host.cache import write_page as write_page
