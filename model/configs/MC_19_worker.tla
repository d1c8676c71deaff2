---- MODULE MC_19_worker ----
EXTENDS Bugs
====
