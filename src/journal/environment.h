/* The variables through which `record` instructs the collector in each process. */
#pragma once

/* The absolute path of the directory for the archives. Without it nothing is recorded. */
#define OUTPUT_VARIABLE "OTF2_WEAVE_OUTPUT"
/* What to call the archive's directory, in place of the rank or the program. */
#define NAME_VARIABLE "OTF2_WEAVE_NAME"
/* A file to which each process adds the path of its journal, with a zero byte after it. */
#define ROSTER_VARIABLE "OTF2_WEAVE_ROSTER"
/* Tells one MPI job from another where the launcher does not. */
#define JOB_VARIABLE "OTF2_WEAVE_JOB"
/* Patterns of functions, a line each. */
#define INCLUDE_VARIABLE "OTF2_WEAVE_INCLUDE"
#define EXCLUDE_VARIABLE "OTF2_WEAVE_EXCLUDE"
