/*
 * Events for hosts' event loops. A pool has one source, which nobody reads; each backend watches it
 * edge-triggered, so that one backend's clearing hides nothing from another. Trusted.
 */
#ifndef WR_OS_EVENT_H
#define WR_OS_EVENT_H

#define WR_NO_EVENTS (-1)

/* These two return a descriptor, or a negative errno. */
int wr_os_open_events(void);
int wr_os_watch_events(int source);

void wr_os_raise_event(int source);
void wr_os_clear_watch(int watch);

/* Takes either kind, or WR_NO_EVENTS. */
void wr_os_close_events(int descriptor);

#endif
