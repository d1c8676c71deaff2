"""`make bench`: waitref against fio, plain pread and mmap, and a PostgreSQL peer."""
