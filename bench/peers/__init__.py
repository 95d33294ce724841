"""Optional adapters that time other libraries."""
