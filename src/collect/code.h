/* Regions for the program's functions, by their addresses. */
#pragma once

#include "collect/table.h"

#define FUNCTION_EXCLUDED UINT64_MAX

/* From the address of an instrumented function to its region plus one, or FUNCTION_EXCLUDED. */
extern struct table known_functions;

/* Looks a function up, puts it to the filters and defines it. Returns its value in that table. */
uint64_t code_learn_function(const void *function);

void code_start(void);
void code_restart_in_child(void);
