/* Heat spreads along a rod that is divided among MPI ranks, with more of it on the later ones. The
 * program knows nothing of tracing.
 *
 *     mpicc -g -O2 -finstrument-functions samples/heat.c -o heat
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 8, CELLS_PER_SHARE = 100000 };

struct rod {
    int rank, size, cells;
    double *now, *next; /* With a neighbour's cell at each end. */
};

static void exchange_ends(struct rod *rod)
{
    int left = rod->rank > 0 ? rod->rank - 1 : MPI_PROC_NULL;
    int right = rod->rank + 1 < rod->size ? rod->rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];
    MPI_Isend(&rod->now[1], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rod->now[rod->cells], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Irecv(&rod->now[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Irecv(&rod->now[rod->cells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void diffuse(struct rod *rod)
{
    for (int i = 1; i <= rod->cells; i++)
        rod->next[i] = (rod->now[i - 1] + 2 * rod->now[i] + rod->now[i + 1]) / 4;
    double *old = rod->now;
    rod->now = rod->next;
    rod->next = old;
}

static double total_heat(const struct rod *rod)
{
    double heat = 0;
    for (int i = 1; i <= rod->cells; i++)
        heat += rod->now[i];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return heat;
}

int main(int count, char **arguments)
{
    struct rod rod;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rod.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rod.size);
    rod.cells = CELLS_PER_SHARE * (rod.rank + 1);
    rod.now = calloc((size_t)rod.cells + 2, sizeof *rod.now);
    rod.next = calloc((size_t)rod.cells + 2, sizeof *rod.next);
    if (!rod.now || !rod.next)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    rod.now[rod.cells / 2] = 100;

    for (int step = 0; step < STEPS; step++) {
        exchange_ends(&rod);
        diffuse(&rod);
    }
    double heat = total_heat(&rod);
    if (rod.rank == 0)
        printf("heat after %d steps: %g\n", STEPS, heat);
    free(rod.now);
    free(rod.next);
    return MPI_Finalize();
}
