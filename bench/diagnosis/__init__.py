"""Programs with one planted fault each, and what a report on them should say."""
