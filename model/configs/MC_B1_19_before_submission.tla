---- MODULE MC_B1_19_before_submission ----
EXTENDS Bugs
====
