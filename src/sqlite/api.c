#include "sqlite/api.h"

SQLITE_EXTENSION_INIT1
