---- MODULE MC_18_worker ----
EXTENDS Bugs
====
