/* Packing loses nothing. CBMC proves that for every word (../../cbmc/packing.c). */
/* clang-format off */

/*@ assigns \nothing;
    ensures \result == packed_header(word) && header_in(\result) == word; */
uint64_t wr_pack_header(wr_header_word word);

/*@ assigns \nothing;
    ensures \result == header_in(packed); */
wr_header_word wr_unpack_header(uint64_t packed);

/*@ requires is_word:
        word.generation <= WR_MAX_GENERATION + 1 && word.state <= WR_HANDLE_COMPLETED_SHARED;
    assigns \nothing;
    ensures \result == packed_handle(wrapped(word)) && handle_word_in(\result) == wrapped(word); */
uint64_t wr_pack_handle(wr_handle_word word);

/*@ assigns \nothing;
    ensures \result == handle_word_in(packed); */
wr_handle_word wr_unpack_handle(uint64_t packed);

/*@ assigns \nothing;
    ensures \result == packed_lock(word) && lock_in(\result) == word; */
uint64_t wr_pack_lock(wr_lock_word word);

/*@ assigns \nothing;
    ensures \result == lock_in(packed); */
wr_lock_word wr_unpack_lock(uint64_t packed);

/*@ requires in_range: handle < WR_MAX_HANDLES && generation <= WR_MAX_GENERATION;
    assigns \nothing;
    ensures \result != 0 && handle_in(\result) == handle && generation_in(\result) == generation; */
uint64_t wr_pack_ref(uint32_t handle, uint64_t generation);

/*@ assigns \nothing;
    ensures \result == handle_in(ref); */
uint32_t wr_ref_handle(uint64_t ref);

/*@ assigns \nothing;
    ensures \result == generation_in(ref); */
uint64_t wr_ref_generation(uint64_t ref);
