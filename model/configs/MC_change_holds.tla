---- MODULE MC_change_holds ----
EXTENDS PageChangeModel
====
