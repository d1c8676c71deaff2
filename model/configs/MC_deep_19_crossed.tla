---- MODULE MC_deep_19_crossed ----
EXTENDS Bugs
====
