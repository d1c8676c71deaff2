/* Sends each access of src/os/atomic.h to the function that has its contract, in trusted/. */
#define WR_ACCESS_BY_KIND
#define wr_load64_as(kind, ...) wr_load_##kind(__VA_ARGS__)
#define wr_store64_as(kind, ...) wr_store_##kind(__VA_ARGS__)
#define wr_cas64_as(kind, ...) wr_cas_##kind(__VA_ARGS__)
#define wr_exchange64_as(kind, ...) wr_exchange_##kind(__VA_ARGS__)
#define wr_load32_as wr_load64_as
#define wr_store32_as wr_store64_as
#define wr_cas32_as wr_cas64_as
#define WR_GIVE(what, ...) wr_give_##what(__VA_ARGS__)
#define WR_TAKE(what, ...) wr_take_##what(__VA_ARGS__)
