---- MODULE MC_race ----
EXTENDS Bugs
====
