"""All that an audit reads from the web: the brand's site, its gates, and the cited pages."""
