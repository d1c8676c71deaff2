"""A stock PostgreSQL 18, installed into .tools/ and run on a private socket."""
