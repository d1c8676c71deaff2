/* The words that the contracts in src/ are written in. README.md introduces them. */
/* clang-format off */
#include "objects.h"
#include "views.h"
#include "hidden.h"
#include "interference.h"
#include "invariants.h"
#include "backend.h"
#include "clauses.h"
#include "effects.h"
#include "receipts.h"
