"""The multi-client service: our components for scrapyd."""
