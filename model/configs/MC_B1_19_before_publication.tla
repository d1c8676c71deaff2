---- MODULE MC_B1_19_before_publication ----
EXTENDS Bugs
====
