/*
 * The pin list counts pins by buffer and owner. Its chains need reachability, which WP cannot
 * reason about; CBMC checks these contracts within bounds (../../concurrent/harness/pin_list.c).
 */
/* clang-format off */
#define COUNTED(change) (buffer != watched ? HOLDS_AS(Pre) : owner == WR_PIN_OF_HOST ? \
    HOLDS_BUT(Pre, hosts_pins, (uint32_t)(\old(page_held.hosts_pins) + (change))) : \
    HOLDS_BUT(Pre, streams_pins, (uint32_t)(\old(page_held.streams_pins) + (change))))

/*@ requires in_the_pool: list == &the_backend.pin_list && buffer < BLOCKS;
    assigns \nothing;
    ensures buffer == watched ==> \result == page_held.hosts_pins; */
static inline uint32_t wr_hosts_pins(wr_pin_list *list, wr_buffer buffer);

/*@ requires in_the_pool:
        list == &the_backend.pin_list && buffer < BLOCKS && owner <= WR_PIN_OF_STREAM;
    assigns the_backend.pin_list, page_held;
    ensures COUNTED(1); */
static inline void wr_list_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner);

/*@ requires in_the_pool:
        list == &the_backend.pin_list && buffer < BLOCKS && owner <= WR_PIN_OF_STREAM;
    requires listed: buffer == watched ==>
        (owner == WR_PIN_OF_HOST ? page_held.hosts_pins : page_held.streams_pins) > 0;
    assigns the_backend.pin_list, page_held;
    ensures COUNTED(-1); */
static inline void wr_unlist_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner);
