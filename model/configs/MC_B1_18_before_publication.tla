---- MODULE MC_B1_18_before_publication ----
EXTENDS Bugs
====
