---- MODULE MC_deep_18_crossed ----
EXTENDS Bugs
====
