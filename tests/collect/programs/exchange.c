/* Four ranks use every form of message, on several communicators and from threads. Each message is
 * printed by its sender as "sender receiver tag bytes", in ranks of MPI_COMM_WORLD.
 *
 * With the argument "plain" it keeps to what EZTrace records too. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MANY = 40, ROUNDS = 25 };

static const int out[MANY];
static int world_rank;

struct ring {
    MPI_Comm comm;
    int next, previous, next_in_world;
};

static struct ring ring_of(MPI_Comm comm)
{
    int rank, size, inter;
    MPI_Group group, world;
    MPI_Comm_test_inter(comm, &inter);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct ring ring = {comm, (rank + 1) % size, (rank + size - 1) % size};
    (inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &ring.next, world, &ring.next_in_world);
    return ring;
}

/* The arguments of a send, which is printed. Its size follows from its tag. */
#define SENT(tag) out, report(ring, tag), MPI_INT, ring.next, tag, ring.comm
#define EXPECTED(buffer, tag) buffer, MANY, MPI_INT, ring.previous, tag, ring.comm
#define ANYTHING(buffer) buffer, MANY, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, ring.comm

static int report(struct ring ring, int tag)
{
    printf("%d %d %d %zu\n", world_rank, ring.next_in_world, tag, tag % MANY * sizeof(int));
    return tag % MANY;
}

static void plain_forms(struct ring ring)
{
    int in[MANY];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Send(SENT(1));
    MPI_Recv(EXPECTED(in, 1), statuses);
    MPI_Isend(SENT(2), &requests[0]);
    MPI_Irecv(EXPECTED(in, 2), &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, ring.comm);
    MPI_Barrier(ring.comm);
}

static void blocking_forms(struct ring ring)
{
    int in[MANY] = {0};
    MPI_Request request;
    MPI_Bsend(SENT(3));
    MPI_Recv(ANYTHING(in), MPI_STATUS_IGNORE);
    MPI_Irecv(ANYTHING(in), &request);
    MPI_Barrier(ring.comm);
    MPI_Rsend(SENT(4));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(ANYTHING(in), &request);
    MPI_Ssend(SENT(5));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, report(ring, 6), MPI_INT, ring.next, 6, ANYTHING(in), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, report(ring, 7), MPI_INT, ring.next, 7, ring.previous, 7, ring.comm,
                         MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, ring.comm);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, ring.comm, MPI_STATUS_IGNORE);
}

/* Completes some requests in one of the eight ways, and returns how many. */
static int complete(int way, int count, MPI_Request *requests, int done)
{
    int flag, index, indices[2 * MANY];
    switch (way) {
    case 0:
        return MPI_Wait(&requests[done], MPI_STATUS_IGNORE), 1;
    case 1:
        return MPI_Test(&requests[done], &flag, MPI_STATUS_IGNORE), flag;
    case 2:
        return MPI_Waitall(count, requests, MPI_STATUSES_IGNORE), count;
    case 3:
        return MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE), flag ? count : 0;
    case 4:
        return MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE), 1;
    case 5:
        return MPI_Testany(count, requests, &index, &flag, MPI_STATUS_IGNORE), flag;
    case 6:
        return MPI_Waitsome(count, requests, &flag, indices, MPI_STATUSES_IGNORE), flag;
    default:
        return MPI_Testsome(count, requests, &flag, indices, MPI_STATUSES_IGNORE), flag;
    }
}

static void request_forms(struct ring ring)
{
    int in[MANY][MANY];
    MPI_Request requests[2 * MANY];
    for (int way = 0; way < 8; way++) {
        int pairs = way % 3 ? MANY : 3;
        for (int i = 0; i < pairs; i++) {
            MPI_Irecv(ANYTHING(in[i]), &requests[2 * i]);
            (i % 3 == 0   ? MPI_Issend
             : i % 3 == 1 ? MPI_Ibsend
                          : MPI_Isend)(SENT(100 + i), &requests[2 * i + 1]);
        }
        for (int done = 0; done < 2 * pairs;)
            done += complete(way, 2 * pairs, requests, done);
    }
}

static void rare_forms(struct ring ring)
{
    int in[MANY], found = false;
    MPI_Request requests[2];
    MPI_Recv_init(EXPECTED(in, 8), &requests[0]);
    MPI_Send_init(out, 8, MPI_INT, ring.next, 8, ring.comm, &requests[1]);
    for (int i = 0; i < 3; i++) {
        report(ring, 8);
        if (i == 0)
            MPI_Start(&requests[0]), MPI_Start(&requests[1]);
        else
            MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Irecv(EXPECTED(in, 999), requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Issend(SENT(9), requests);
    MPI_Request_free(requests);
    MPI_Send(SENT(10));
    MPI_Mprobe(ring.previous, 9, ring.comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, MANY, MPI_INT, &message, MPI_STATUS_IGNORE);
    while (!found)
        MPI_Improbe(MPI_ANY_SOURCE, 10, ring.comm, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, MANY, MPI_INT, &message, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void *talk(void *comm)
{
    struct ring ring = ring_of(*(MPI_Comm *)comm);
    for (int i = 0; i < ROUNDS; i++)
        plain_forms(ring);
    return NULL;
}

static void talk_in_threads(void)
{
    pthread_t threads[2];
    MPI_Comm comms[2];
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        pthread_create(&threads[i], NULL, talk, &comms[i]);
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

static void use_and_free(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return;
    plain_forms(ring_of(comm));
    MPI_Comm_free(&comm);
}

static void other_comms(MPI_Comm half)
{
    MPI_Comm comm, inter;
    MPI_Group world, three;
    MPI_Request request;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){3, 0, 1}, &three);
    MPI_Comm_create(MPI_COMM_WORLD, three, &comm), use_and_free(comm);
    if (world_rank != 2)
        MPI_Comm_create_group(MPI_COMM_WORLD, three, 0, &comm), use_and_free(comm);
    MPI_Comm_idup(half, &comm, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), use_and_free(comm);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){4}, (int[]){1}, 0, &comm), use_and_free(comm);
    MPI_Comm_dup(MPI_COMM_SELF, &comm), use_and_free(comm);
    plain_forms(ring_of(MPI_COMM_SELF));
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, world_rank % 2 ? 2 : 3, 77, &inter);
    MPI_Comm_dup(inter, &comm), use_and_free(comm);
    MPI_Intercomm_merge(inter, world_rank % 2, &comm), use_and_free(comm);
    use_and_free(inter);
}

int main(int count, char **arguments)
{
    static char buffer[1 << 16];
    int level;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm half;
    plain_forms(ring_of(MPI_COMM_WORLD));
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
    plain_forms(ring_of(half));
    talk_in_threads();
    if (count < 2 || strcmp(arguments[1], "plain") != 0) {
        blocking_forms(ring_of(MPI_COMM_WORLD));
        request_forms(ring_of(half));
        rare_forms(ring_of(MPI_COMM_WORLD));
        other_comms(half);
    }
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
