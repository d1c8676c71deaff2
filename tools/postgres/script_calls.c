/*
 * The calls of the PostgreSQL model's scripts, as SQL functions over the server's own interface.
 * They are for one transaction of one session, whose end drops their pins.
 */
#include "postgres.h"

#include "access/relation.h"
#include "fmgr.h"
#include "storage/aio.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/resowner.h"

PG_MODULE_MAGIC;

enum {
    MAX_READS = 32,
    MAX_BLOCKS = 16
};

static struct read {
    ReadBuffersOperation operation;
    Buffer buffers[MAX_BLOCKS];
    bool is_pending;
} reads[MAX_READS];
static int read_count;
static bool is_delivered[MAX_BLOCKS];

struct range {
    Relation table;
    int first;
    int end;
};

/* From the arguments (table, first block, count). What is pinned from here on outlasts the call. */
static struct range open_range(FunctionCallInfo fcinfo)
{
    int first = PG_GETARG_INT32(1);
    int count = PG_GETARG_INT32(2);
    if (first < 0 || count < 1 || count > MAX_BLOCKS - first) {
        elog(ERROR, "a replay can use blocks 0 to %d", MAX_BLOCKS - 1);
    }
    CurrentResourceOwner = TopTransactionResourceOwner;
    return (struct range){relation_open(PG_GETARG_OID(0), AccessShareLock), first, first + count};
}

static void start(struct range range, int flags)
{
    if (read_count == MAX_READS) {
        elog(ERROR, "a replay can start %d reads", MAX_READS);
    }
    struct read *read = &reads[read_count++];
    int count = range.end - range.first;
    read->operation = (ReadBuffersOperation){.rel = range.table,
                                             .smgr = RelationGetSmgr(range.table),
                                             .persistence = range.table->rd_rel->relpersistence,
                                             .forknum = MAIN_FORKNUM};
    read->is_pending =
        StartReadBuffers(&read->operation, read->buffers, range.first, &count, flags);
    is_delivered[range.first] |= !read->is_pending;
}

static struct read *oldest_pending_at(int block)
{
    for (int i = 0; i < read_count; i++) {
        if (reads[i].is_pending && reads[i].operation.blocknum == (BlockNumber)block) {
            return &reads[i];
        }
    }
    return NULL;
}

PG_FUNCTION_INFO_V1(script_start);
Datum script_start(PG_FUNCTION_ARGS)
{
    ResourceOwner statement = CurrentResourceOwner;
    start(open_range(fcinfo), PG_GETARG_BOOL(3) ? READ_BUFFERS_SYNCHRONOUSLY : 0);
    CurrentResourceOwner = statement;
    PG_RETURN_VOID();
}

/* The model's ConsumeBlock, until the range is used up. */
PG_FUNCTION_INFO_V1(script_wait);
Datum script_wait(PG_FUNCTION_ARGS)
{
    ResourceOwner statement = CurrentResourceOwner;
    struct range range = open_range(fcinfo);
    while (range.first < range.end) {
        struct read *read = oldest_pending_at(range.first);
        if (read != NULL) {
            WaitReadBuffers(&read->operation);
            read->is_pending = false;
            for (int i = 0; i < read->operation.nblocks; i++) {
                is_delivered[range.first++] = true;
            }
        } else if (is_delivered[range.first]) {
            range.first++;
        } else {
            start(range, 0);
        }
    }
    CurrentResourceOwner = statement;
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(script_batch);
Datum script_batch(PG_FUNCTION_ARGS)
{
    if (PG_GETARG_BOOL(0)) {
        pgaio_enter_batchmode();
    } else {
        pgaio_exit_batchmode();
    }
    PG_RETURN_VOID();
}
