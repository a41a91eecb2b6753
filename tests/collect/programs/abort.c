/* Rank 1 takes a message from each other rank and aborts, while those wait for an answer. */
#include <mpi.h>
#include <unistd.h>

int main(void)
{
    int rank, size, data = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank != 1)
        return MPI_Sendrecv_replace(&data, 1, MPI_INT, 1, 0, 1, 0, MPI_COMM_WORLD,
                                    MPI_STATUS_IGNORE);
    for (int i = 1; i < size; i++)
        MPI_Recv(&data, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Abort(MPI_COMM_WORLD, 7);
}
