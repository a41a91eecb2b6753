/* Two ranks pass a word to and fro, with blocking calls and then with requests. Prints the
 * nanoseconds per message of each, as the mean over the fastest of ten batches. */
#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 10, MESSAGES = 20000 };

static void blocking(int sends, int peer)
{
    int word = 0;
    if (sends)
        MPI_Send(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &(MPI_Status){0});
}

static void with_requests(int sends, int peer)
{
    int word = 0;
    MPI_Request request;
    if (sends)
        MPI_Isend(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &(MPI_Status){0});
}

static double latency(void pass(int sends, int peer), int rank)
{
    double best = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < MESSAGES; i++)
            pass(i % 2 == rank, 1 - rank);
        double taken = MPI_Wtime() - start;
        best = taken < best ? taken : best;
    }
    return best * 1e9 / MESSAGES;
}

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double first = latency(blocking, rank), second = latency(with_requests, rank);
    if (rank == 0)
        printf("latency %f %f\n", first, second);
    return MPI_Finalize();
}
