/* Exchanges halos both ways round a ring, with a reduction now and then. */
#include <mpi.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 0, halo = 0; step < 600; step++) {
        int way = step % 2 ? 1 : size - 1;
        usleep(500);
        MPI_Send(&step, 1, MPI_INT, (rank + way) % size, 0, MPI_COMM_WORLD);
        MPI_Recv(&halo, 1, MPI_INT, (rank + size - way) % size, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        if (step % 20 == 0)
            MPI_Allreduce(&step, &halo, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
