---- MODULE MC_overlap ----
EXTENDS Bugs
====
