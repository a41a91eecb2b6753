/* A location for each thread that has events, and the path that those events take. */
#pragma once

#include "collect/location.h"

void threads_start(void);
void threads_restart_in_child(void);

/* Whether this is a signal handler that came in the middle of an event. */
bool thread_is_writing(void);
