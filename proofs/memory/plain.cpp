/*
 * The library, the kernel's model and the hosts are compiled with -fsanitize=thread, and linked
 * with this in place of the sanitizer. So Relacy sees each plain access that they really make.
 */
#include "checker.hpp"

#define ACCESS_OF_SIZE(size)                                                                       \
    void __tsan_read##size(void *address)                                                          \
    {                                                                                              \
        plain_access(address, size, false, CALLER);                                                \
    }                                                                                              \
    void __tsan_write##size(void *address)                                                         \
    {                                                                                              \
        plain_access(address, size, true, CALLER);                                                 \
    }

extern "C" {

ACCESS_OF_SIZE(1)
ACCESS_OF_SIZE(2)
ACCESS_OF_SIZE(4)
ACCESS_OF_SIZE(8)
ACCESS_OF_SIZE(16)

void __tsan_read_range(void *address, size_t size)
{
    plain_access(address, size, false, CALLER);
}

void __tsan_write_range(void *address, size_t size)
{
    plain_access(address, size, true, CALLER);
}

void __tsan_init()
{
}
}

void *watched_memset(void *to, int byte, size_t size)
{
    plain_access(to, size, true, CALLER);
    return memset(to, byte, size);
}

void *watched_memcpy(void *to, const void *from, size_t size)
{
    plain_access(from, size, false, CALLER);
    plain_access(to, size, true, CALLER);
    return memcpy(to, from, size);
}
