---- MODULE MC_sync_holds ----
EXTENDS DurabilityModel
====
