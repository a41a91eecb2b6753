/* Heat spreads along a rod that is divided among MPI ranks, with more of it on the later ones. The
 * program knows nothing of tracing.
 *
 *     mpicc -g -O2 -finstrument-functions samples/heat.c -o heat
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 8, SWEEPS_PER_STEP = 100, CELLS_PER_SHARE = 100000 };

struct rod {
    int rank, size, cells;
    double *cell; /* With a neighbour's cell at each end. */
};

static void exchange_ends(struct rod *rod)
{
    int left = rod->rank > 0 ? rod->rank - 1 : MPI_PROC_NULL;
    int right = rod->rank + 1 < rod->size ? rod->rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];
    MPI_Isend(&rod->cell[1], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rod->cell[rod->cells], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Irecv(&rod->cell[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Irecv(&rod->cell[rod->cells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void diffuse(struct rod *rod)
{
    for (int sweep = 0; sweep < SWEEPS_PER_STEP; sweep++) {
        double left = rod->cell[0];
        for (int i = 1; i <= rod->cells; i++) {
            double own = rod->cell[i];
            rod->cell[i] = (left + 2 * own + rod->cell[i + 1]) / 4;
            left = own;
        }
    }
}

static double total_heat(const struct rod *rod)
{
    double heat = 0;
    for (int i = 1; i <= rod->cells; i++)
        heat += rod->cell[i];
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
    rod.cell = calloc((size_t)rod.cells + 2, sizeof *rod.cell);
    if (!rod.cell)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    rod.cell[rod.cells / 2] = 100;

    for (int step = 0; step < STEPS; step++) {
        exchange_ends(&rod);
        diffuse(&rod);
    }
    double heat = total_heat(&rod);
    if (rod.rank == 0)
        printf("heat after %d steps: %g\n", STEPS, heat);
    free(rod.cell);
    return MPI_Finalize();
}
