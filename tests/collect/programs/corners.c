/* Rank 0 sends to rank 1 where MPI is at its least ordinary. The tag tells the case. */
#include <mpi.h>
#include <pthread.h>

enum { RESTARTED = 1, TRUNCATED, HANDED_OVER };
enum { LARGE = 1 << 17, ROUNDS = 4 };

static char data[LARGE];

/* Open MPI changes the handle of a persistent send whose last message has not left yet. */
static void restart(int rank)
{
    static char buffer[ROUNDS * (LARGE + MPI_BSEND_OVERHEAD)];
    if (rank == 0) {
        MPI_Request request;
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend_init(data, LARGE, MPI_BYTE, 1, RESTARTED, MPI_COMM_WORLD, &request);
        for (int i = 0; i < ROUNDS; i++) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Request_free(&request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < ROUNDS; i++)
        MPI_Recv(data, LARGE, MPI_BYTE, 0, RESTARTED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* A receive that is too short fails, and yet takes its message. */
static void receive_too_little(int rank)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) {
        for (int i = 0; i < ROUNDS; i++)
            MPI_Send(data, 8, MPI_BYTE, 1, TRUNCATED, MPI_COMM_WORLD);
        return;
    }
    MPI_Request requests[3];
    MPI_Recv(data, 4, MPI_BYTE, 0, TRUNCATED, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        MPI_Irecv(data + 8 * i, i < 2 ? 4 : 8, MPI_BYTE, 0, TRUNCATED, MPI_COMM_WORLD,
                  &requests[i]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Waitany(1, &requests[1], &(int){0}, MPI_STATUS_IGNORE);
    /* This one fits: Open MPI 4.1 can hang in MPI_Waitall on a request that has failed. */
    MPI_Waitall(1, &requests[2], MPI_STATUSES_IGNORE);
}

static void *wait_for(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

/* Another thread completes the request. */
static void hand_over(int rank)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        pthread_t thread;
        if (rank == 0)
            MPI_Issend(data, 1, MPI_BYTE, 1, HANDED_OVER, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(data, 1, MPI_BYTE, 0, HANDED_OVER, MPI_COMM_WORLD, &request);
        pthread_create(&thread, NULL, wait_for, &request);
        pthread_join(thread, NULL);
    }
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    restart(rank);
    receive_too_little(rank);
    hand_over(rank);
    return MPI_Finalize();
}
