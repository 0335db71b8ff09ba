"""An audit as its reader sees it, made from the record alone."""
