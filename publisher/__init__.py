"""From stored runs to a validated snapshot, a site and a database."""
