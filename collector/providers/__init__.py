"""One small adapter a provider, behind the interface in `interface`."""
