/* Advice to the compiler, for the path of a hit. The library is one translation unit. */
#ifndef WR_OS_INLINE_H
#define WR_OS_INLINE_H

/* Inlines all that the function calls, down to what is marked as off the path. */
#define WR_HIT_PATH __attribute__((flatten))
#define WR_OFF_PATH __attribute__((noinline))
/* For what a hit never calls, so that the branches to it are laid out of the way. */
#define WR_SELDOM __attribute__((cold))

#endif
