/* Passes a token twice around the ranks. */
#include <mpi.h>
#include <unistd.h>

static void pass_token(MPI_Comm comm)
{
    int rank, size, token = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (rank > 0)
        MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, comm, MPI_STATUS_IGNORE);
    usleep(20000);
    MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, comm);
    if (rank == 0)
        MPI_Recv(&token, 1, MPI_INT, size - 1, 0, comm, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Comm half;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    pass_token(MPI_COMM_WORLD);
    pass_token(MPI_COMM_WORLD);
    MPI_Barrier(half);
    MPI_Finalize();
    return 0;
}
