"""A lending library in Django's admin. `python -m library PORT DATABASE` fills the database and serves it."""
