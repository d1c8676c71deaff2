---- MODULE MC_write_checkpoint ----
EXTENDS Bugs
====
